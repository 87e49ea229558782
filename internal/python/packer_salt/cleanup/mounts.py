"""Reaches the files that a state has hidden by mounting something over them, such as a tmpfs on /tmp."""

import ctypes
import os
import re
from typing import Callable, List

from packer_salt import run

# On Linux, the guest's script has saved /proc/mounts here before the run.
BEFORE = run.path("mounts")

CLONE_NEWNS, MS_REC, MS_PRIVATE, MNT_DETACH = 0x20000, 0x4000, 0x40000, 2


def _mount_points(table: str) -> List[bytes]:
    with open(table, "rb") as lines:
        escaped = [line.split(b" ")[1] for line in lines]
    return [re.sub(rb"\\([0-7]{3})", lambda match: bytes([int(match.group(1), 8)]), path) for path in escaped]


def below_new_mounts(action: Callable[[], object]) -> None:
    """Unmount each mount that the run has added, newest first, and call action after each.

    This happens in a child with a private copy of the mount table, so the guest keeps its mounts.
    """
    if not (os.path.exists(BEFORE) and os.path.exists("/proc/mounts")):
        return
    added = _mount_points("/proc/mounts")
    for path in _mount_points(BEFORE):
        if path in added:
            added.remove(path)
    if not added:
        return
    child = os.fork()
    if child:
        os.waitpid(child, 0)
        return
    try:
        libc = ctypes.CDLL(None)
        private = ctypes.c_ulong(MS_REC | MS_PRIVATE)
        if libc.unshare(CLONE_NEWNS) == 0 and libc.mount(None, b"/", None, private, None) == 0:
            for path in reversed(added):
                if libc.umount2(path, MNT_DETACH) == 0:
                    action()
    finally:
        os._exit(0)
