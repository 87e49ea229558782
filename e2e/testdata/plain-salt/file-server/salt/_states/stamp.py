def present(name):
    with open(name, "w") as file:
        print(__salt__["shout.loud"](__grains__["rack"]), __salt__["earlier.word"](), file=file)
    return {"name": name, "result": True, "changes": {"new": name}, "comment": ""}
