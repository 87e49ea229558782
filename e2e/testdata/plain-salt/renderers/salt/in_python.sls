#!py
def run():
    dataset = {"tuple": (1, 2), "keys": {2: "two"}, "echo": __salt__["test.echo"]("a#b")}
    return {"/from-python": {"file.serialize": [{"dataset": dataset}, {"serializer": "python"}]}}
