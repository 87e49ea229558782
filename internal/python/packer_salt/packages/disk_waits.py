"""Lets dpkg skip its wait for the disk after each file, and syncs once instead.

The options go on the command line of apt-get, so nothing of them stays in the guest.
"""

import contextlib
import os
import re
from typing import Any, Callable, Iterator

from packer_salt import hooks
from packer_salt.salt_types import Command, Process

_SETTINGS = [
    "DPkg::Options::=--force-unsafe-io",
    # Do not rewrite apt's cache of tens of megabytes after each install. A later apt-get rebuilds it, as it is stale.
    "Dir::Cache::pkgcache=",
    # Do not write eipp.log.xz, a list of all installed packages for debugging apt, which each install overwrites.
    "Dir::Log::Planner=",
]
_OPTIONS = [word for setting in _SETTINGS for word in ("-o", setting)]
# A command with one of these words may stop the guest before our own sync.
_MAY_STOP_GUEST = re.compile(r"reboot|shutdown|poweroff|halt|kexec|sysrq")

_skipping = False
_needs_sync = False


@contextlib.contextmanager
def sync_afterwards() -> Iterator[None]:
    hooks.wrap("commands", _start_command)
    try:
        yield
    finally:
        _sync()


@contextlib.contextmanager
def skipped() -> Iterator[None]:
    """Add our options to each apt-get that Salt starts in this `with` block, other than through cmd.run states."""
    global _skipping
    before, _skipping = _skipping, True
    try:
        yield
    finally:
        _skipping = before


def _sync() -> None:
    global _needs_sync
    if _needs_sync:
        os.sync()
        _needs_sync = False


def _changes_packages(args: Command) -> bool:
    # Under systemd, Salt puts systemd-run and its options in front.
    is_apt_get = isinstance(args, list) and "apt-get" in args and args[0] in ("apt-get", "systemd-run")
    return is_apt_get and args[-1] not in ("update", "clean")


def _start_command(start: Callable[..., None], process: Process, args: Command, **kwargs: Any) -> None:
    global _needs_sync
    if _skipping and _changes_packages(args):
        at = args.index("apt-get") + 1
        args = [*args[:at], *_OPTIONS, *args[at:]]
        _needs_sync = True
    elif _needs_sync and _MAY_STOP_GUEST.search(str(args)):
        _sync()
    start(process, args, **kwargs)
