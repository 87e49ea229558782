"""A plan is a list of rendered states, as the journal keeps it for comparing with the next rendering."""

import base64
import json
import zlib
from typing import Dict, List, NamedTuple

from packer_salt import values
from packer_salt.salt_types import Low

# This key marks a state with an argument that we cannot keep, such as an iterator from a Python SLS file.
INCOMPLETE = "__incomplete__"


class Plan(NamedTuple):
    states: List[Low]
    # The identities that renamed states have inherited, by tag.
    identities: Dict[str, str]


def pack(plan: Plan) -> str:
    """Compress it, as formulas give one large map to many states, and the journal is uploaded after each reboot."""
    text = json.dumps([list(map(_storable, plan.states)), plan.identities])
    return base64.b64encode(zlib.compress(text.encode("ascii"), 1)).decode("ascii")


def unpack(packed: str) -> Plan:
    return Plan(*json.loads(zlib.decompress(base64.b64decode(packed)), object_hook=values.decode_object))


def _storable(low: Low) -> object:
    try:
        return values.encode(low, use_up=False)
    except TypeError:
        return values.encode({**low, INCOMPLETE: True}, other=repr, use_up=False)
