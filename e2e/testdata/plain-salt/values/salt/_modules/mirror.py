import datetime


def describe(*args, **kwargs):
    return repr((args, sorted(kwargs.items())))


def values():
    return {2: (1, 2), "bytes": b"\xff", "set": {1}, "day": datetime.date(2026, 1, 2), "local": None, "result": False}
