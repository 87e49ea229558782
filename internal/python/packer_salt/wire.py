"""Messages to the plugin, as the Go package `wire` describes them."""

import json
import os

# With its header, a message stays within the 512 bytes that every pipe writes in one piece.
PART = 470


class Channel:
    def __init__(self, token: str, descriptor: int) -> None:
        self.token = token
        self.descriptor = descriptor

    def send(self, kind: str, text: str) -> None:
        data = " ".join(text.splitlines()).encode("utf-8", "backslashreplace")
        for start in range(0, len(data), PART):
            more = "+" if start + PART < len(data) else ""
            header = f"@@{self.token} {kind}:{os.getpid()}{more} "
            os.write(self.descriptor, header.encode("ascii") + data[start : start + PART] + b"\n")

    def send_json(self, kind: str, value: object) -> None:
        self.send(kind, json.dumps(value, separators=(",", ":"), default=str, skipkeys=True))


def clip(text: str, limit: int) -> str:
    """Cut the middle out of a text that is longer than limit. The Go package `run` looks for the marker left there."""
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]} [{len(text) - limit} characters left out] {text[-limit // 2 :]}"
