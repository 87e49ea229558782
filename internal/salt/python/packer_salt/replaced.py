"""Notices that a state has replaced the running Salt, which loads its modules late and then fails in odd ways."""

import os
from typing import Optional, Tuple

from packer_salt import hooks


def _identity() -> Optional[Tuple[int, int]]:
    try:
        info = os.stat(os.path.join(hooks.SALT_FOLDER, "state.py"))
    except OSError:
        return None
    return info.st_size, info.st_mtime_ns


_AT_START = _identity()


def explanation() -> str:
    """Return the cause and the remedy if that has happened, or else nothing."""
    if _identity() == _AT_START:
        return ""
    return (
        f"a state has replaced or removed the Salt that was running, in {os.path.dirname(hooks.SALT_FOLDER)}, "
        'so that Salt could not go on; upgrade Salt in a shell provisioner, or set install_method = "portable" '
        "and a salt_version that the guest lacks"
    )
