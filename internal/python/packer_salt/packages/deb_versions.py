"""Compares the versions of Debian packages, as deb-version(7) describes."""

import itertools
import re
from typing import List, Tuple

# For each relation, the results of compare() that fulfil it. dpkg reads the old < and > as <= and >=.
_RELATIONS = {"<<": [-1], "<=": [-1, 0], "<": [-1, 0], "=": [0], ">=": [0, 1], ">": [0, 1], ">>": [1]}


def fulfils(version: str, relation: str, wanted: str) -> bool:
    return compare(version, wanted) in _RELATIONS[relation]


def compare(first: str, second: str) -> int:
    """Return -1, 0 or 1 if the first version is lower, equal or higher."""
    for ours, theirs in zip(_parts(first), _parts(second)):
        for one, other in itertools.zip_longest(_runs(ours), _runs(theirs), fillvalue=([0], 0)):
            if one != other:
                return -1 if one < other else 1
    return 0


def _parts(version: str) -> Tuple[str, str, str]:
    """Return the epoch, the upstream version and the revision."""
    epoch, rest = version.split(":", 1) if ":" in version else ("0", version)
    upstream, revision = rest.rsplit("-", 1) if "-" in rest else (rest, "0")
    return epoch, upstream, revision


def _runs(part: str) -> List[Tuple[List[int], int]]:
    """Split a part into pairs of a text and the number after it. The end of a text weighs 0."""
    return [([*map(_weight, text), 0], int(number or 0)) for text, number in re.findall(r"(\D*)(\d*)", part)]


def _weight(character: str) -> int:
    if character == "~":
        return -1
    return ord(character) if character.isalpha() else ord(character) + 256
