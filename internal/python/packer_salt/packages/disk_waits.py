"""Lets dpkg skip its wait for the disk after each file, and syncs once instead."""

import os
import re
from typing import List

from packer_salt.packages import apt
from packer_salt.salt_types import Command

_OPTIONS = apt.options(
    "DPkg::Options::=--force-unsafe-io",
    # Do not rewrite apt's cache of tens of megabytes after each install. A later apt-get rebuilds it, as it is stale.
    "Dir::Cache::pkgcache=",
    # Do not write eipp.log.xz, a list of all installed packages for debugging apt, which each install overwrites.
    "Dir::Log::Planner=",
)
# A command with one of these words may stop the guest before our own sync.
_MAY_STOP_GUEST = re.compile(r"reboot|shutdown|poweroff|halt|kexec|sysrq")

_needs_sync = False


def skip() -> List[str]:
    """Return the options for an apt-get that changes packages. The caller has to call sync() later."""
    global _needs_sync
    _needs_sync = True
    return _OPTIONS


def sync() -> None:
    global _needs_sync
    if _needs_sync:
        os.sync()
        _needs_sync = False


def sync_before(args: Command) -> None:
    if _needs_sync and _MAY_STOP_GUEST.search(str(args)):
        sync()
