"""The option fast_packages: each state runs its own apt-get as usual, and we make that cheap.

We only add options to the apt commands of Salt's package functions. So a user's command and a package's script see
apt as it is, and no setting stays in the guest.
"""

import contextlib
import functools
import logging
import os
import shutil
from typing import Any, Callable, Iterator, Optional

from packer_salt import hooks, run
from packer_salt.packages import apt, disk_waits
from packer_salt.packages.small_index import SmallIndex
from packer_salt.salt_types import Command, Process

log = logging.getLogger(__name__)


@contextlib.contextmanager
def if_asked() -> Iterator[None]:
    """Apply the states within this, so that apt is faster, and all is on the disk afterwards."""
    if run.settings().fast_packages:
        if shutil.which("apt-get"):
            hooks.wrap("commands", functools.partial(_start_command, os.getpid(), SmallIndex(run.path("apt"))))
        else:
            log.warning("fast_packages: the guest has no apt-get, so its packages are installed as usual")
    try:
        yield
    finally:
        disk_waits.sync()


def _program_at(args: Command) -> Optional[int]:
    """Return the place of apt-get or apt-cache in a command. Under systemd, Salt puts systemd-run in front."""
    if not isinstance(args, list) or not args or args[0] not in ("apt-get", "apt-cache", "systemd-run"):
        return None
    return next((at for at, word in enumerate(args) if word in ("apt-get", "apt-cache")), None)


def _start_command(
    main_process: int, index: SmallIndex, start: Callable[..., None], process: Process, args: Command, **kwargs: Any
) -> None:
    at = _program_at(args)
    # A parallel state has its own process. Nothing would sync the disk after it.
    if at is None or os.getpid() != main_process or not hooks.called_by_apt_module():
        disk_waits.sync_before(args)
    elif args[-1] not in ("update", "clean"):
        command = apt.Command([str(word) for word in args[at:]], kwargs["env"], kwargs["cwd"])
        options = disk_waits.skip() if args[at] == "apt-get" else []
        # With `runas`, apt may be unable to read our folder.
        if kwargs.get("preexec_fn"):
            log.info("fast_packages: apt gets its whole index, as it runs with another user or umask")
        else:
            options = options + index.options_for(command)
        args = [*args[:at], *command.with_options(options)]
    start(process, args, **kwargs)
