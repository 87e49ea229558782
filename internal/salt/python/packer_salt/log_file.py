"""Sends each state's whole result for log_file, in pieces, so that the plugin never holds a large one."""

from collections.abc import Mapping
from typing import Any, Dict, Iterator

from packer_salt.wire import Channel

# The characters in a piece. It ends with a line, unless that is longer.
PIECE = 64 << 10


def send_state(channel: Channel, tag: str, result: Dict[str, Any]) -> None:
    parts = tag.split("_|-")
    shown = {"function": f"{parts[0]}.{parts[-1]}", "sls": result.get("__sls__")}
    shown.update({key: result.get(key) for key in ("name", "comment", "warnings", "changes")})
    pending = ""
    for text in _describe({key: value for key, value in shown.items() if value}, "    "):
        pending += text
        while len(pending) >= PIECE:
            end = pending.rfind("\n", 0, PIECE) + 1 or PIECE
            channel.send_json("details", pending[:end])
            pending = pending[end:]
    if pending:
        channel.send_json("details", pending)


def _describe(value: Any, indent: str) -> Iterator[str]:
    """Give the lines of a mapping or a list. Text stays as it is, since the host has to find secrets in it."""
    for label, item in value.items() if isinstance(value, Mapping) else ((None, item) for item in value):
        yield f"{indent}-" if label is None else f"{indent}{label}:"
        # The depth is limited, since a value may hold itself.
        if item and isinstance(item, (Mapping, list, tuple)) and len(indent) < 100:
            yield "\n"
            yield from _describe(item, indent + "  ")
            continue
        text = str(item)
        yield f"\n{indent}  " if "\n" in text else " "
        for start in range(0, len(text), PIECE):
            yield text[start : start + PIECE].replace("\n", f"\n{indent}  ")
        yield "\n"
