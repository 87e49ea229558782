"""Lets dpkg skip its wait for the disk after each file, and syncs once instead.

The option goes on the command line of apt-get, so nothing of it stays in the guest.
"""

import contextlib
import os
import re
from typing import Any, Callable, Iterator

from packer_salt import hooks

_UNSAFE_IO = ["-o", "DPkg::Options::=--force-unsafe-io"]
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
    """Change each apt-get that Salt starts within. One that a cmd.run starts stays as the user wrote it."""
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


def _start_command(start: Callable[..., None], process: Any, args: Any, **kwargs: Any) -> None:
    global _needs_sync
    # Under systemd, Salt puts systemd-run and its options in front.
    if _skipping and isinstance(args, list) and "apt-get" in args and args[0] in ("apt-get", "systemd-run"):
        at = args.index("apt-get") + 1
        args = [*args[:at], *_UNSAFE_IO, *args[at:]]
        _needs_sync = True
    elif _needs_sync and _MAY_STOP_GUEST.search(str(args)):
        _sync()
    start(process, args, **kwargs)
