#!py
def run():
    dataset = {"tuple": (1, 2), "keys": {2: "two"}, "echo": __salt__["test.echo"]("a#b")}
    return {"/from-python": {"file.managed": [{"source": "salt://data.jinja"}, {"template": "jinja"}, {"context": {"data": dataset}}]}}
