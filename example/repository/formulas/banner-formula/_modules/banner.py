"""A custom module that comes with the formula."""


def frame(text: str) -> str:
    return f"*** {text} ***"
