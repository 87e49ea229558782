"""Sends the plugin the values that sensitive_pillar names, each time that Salt has rendered the pillar.

Salt may log a value while it renders. So the plugin holds Salt's output back from the message
`pillar` until the message `secrets`.
"""

import fnmatch
from collections.abc import Mapping
from typing import Any, Dict, Iterator, List, Set, Tuple

from packer_salt import hooks
from packer_salt.salt_types import Function, Pillar, Returned
from packer_salt.wire import Channel

# A list's index is optional in a path, so each nested list doubles the number of paths to a value. This limits it.
_MAX_SPELLINGS = 64
_SEQUENCES = (list, tuple, set, frozenset)


def watch(patterns: List[str], channel: Channel) -> None:
    if not patterns:
        return
    depth = 0

    def render_and_send(render: Function, *args: Any, **kwargs: Any) -> Returned:
        nonlocal depth
        # A pillar file may call a function that renders the pillar.
        if depth:
            return render(*args, **kwargs)
        channel.send("pillar", "begins")
        depth = 1
        try:
            pillar = render(*args, **kwargs)
        except BaseException:
            channel.send("pillar", "failed")
            raise
        finally:
            depth = 0
        channel.send_json("secrets", find(pillar, patterns))
        return pillar

    hooks.wrap("pillar", render_and_send)
    # The log and our messages may arrive on different streams, so tell the plugin early to hold the log back.
    channel.send("pillar", "follows")


def find(pillar: Pillar, patterns: List[str]) -> Dict[str, object]:
    values: Set[str] = set()
    matched: Set[str] = set()

    def visit(value: object, paths: List[str], covered: bool) -> None:
        matching = {p for p in patterns for path in paths if p == path or fnmatch.fnmatchcase(path, p)}
        matched.update(matching)
        covered = covered or bool(matching)
        if covered:
            values.update(_texts(value))
        for item_paths, item in _items(value, paths):
            visit(item, item_paths, covered)

    for key, value in pillar.items():
        if key != "_errors":
            visit(value, [str(key)], False)
    return {"values": sorted(values), "matched": sorted(matched), "complete": "_errors" not in pillar}


def all_values(pillar: Pillar) -> List[Dict[str, str]]:
    """Return each value in the pillar with its path, from which the plugin tells whether it is a secret."""

    def visit(value: object, path: str) -> Iterator[Dict[str, str]]:
        for text in _texts(value):
            yield {"path": path, "value": text}
        for item_paths, item in _items(value, [path]):
            yield from visit(item, item_paths[0])

    return list(visit(pillar, ""))


def _texts(value: object) -> List[str]:
    """Return how a single value is printed, or nothing for a collection, a boolean or None."""
    if isinstance(value, bytes):
        # Bytes that are not UTF-8 are printed with escapes.
        return [value.decode("utf-8", "replace"), repr(value)[2:-1]]
    return [] if value is None or isinstance(value, (bool, Mapping, *_SEQUENCES)) else [str(value)]


def _items(value: object, paths: List[str]) -> Iterator[Tuple[List[str], object]]:
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield [f"{path}:{key}" for path in paths], item
    elif isinstance(value, _SEQUENCES):
        for index, item in enumerate(value):
            # As in pillar.get, a path may lead into a list with an index or without.
            yield [*(f"{path}:{index}" for path in paths), *paths][:_MAX_SPELLINGS], item
