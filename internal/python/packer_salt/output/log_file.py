"""Sends each state's whole result for log_file, in pieces, so that the plugin never holds a large result in memory."""

from collections.abc import Mapping
from typing import Iterable, Iterator

from packer_salt.salt_types import Result
from packer_salt.wire import Channel

# The most characters in a piece. A piece ends at a line break, unless one line is longer than this.
PIECE = 64 << 10


def send_state(channel: Channel, tag: str, result: Result) -> None:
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


def _describe(value: Iterable[object], indent: str) -> Iterator[str]:
    """Yield a mapping or a list as indented text. Strings are not escaped, so that the plugin can find secrets."""
    for label, item in value.items() if isinstance(value, Mapping) else ((None, item) for item in value):
        yield f"{indent}-" if label is None else f"{indent}{label}:"
        # Limit the depth, since a value may contain itself.
        if item and isinstance(item, (Mapping, list, tuple)) and len(indent) < 100:
            yield "\n"
            yield from _describe(item, indent + "  ")
            continue
        text = str(item)
        yield f"\n{indent}  " if "\n" in text else " "
        for start in range(0, len(text), PIECE):
            yield text[start : start + PIECE].replace("\n", f"\n{indent}  ")
        yield "\n"
