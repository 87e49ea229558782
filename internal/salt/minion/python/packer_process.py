"""Prepares salt-call's process for running states, under either provisioner."""

import contextlib
import functools
import gc
import logging
import os
import signal
import sys
from typing import Any, Dict, List

import salt.output
import salt.utils.atomicfile
import salt.utils.files


def prepare(opts: Any, run: Dict[str, Any]) -> None:
    shield_children()
    adjust_salt(run)
    save_time(opts)


def call(func: Any, args: List[Any], kwargs: Dict[str, Any], run: Dict[str, Any]) -> Any:
    # States that write to {{ opts.config_dir }} mean the guest's folder, not our private one.
    func.func.__globals__["__opts__"]["config_dir"] = run["config_dir"]
    return func(*args, **kwargs)


def shield_children() -> None:
    """Keep our output from the programs that states start.

    A daemon that held it would keep Packer waiting, and die of SIGPIPE afterwards.
    """
    for name, descriptor in (("stdout", 1), ("stderr", 2)):
        shared = getattr(sys, name)
        shared.flush()
        own = os.fdopen(os.dup(descriptor), "w", buffering=1, encoding="utf-8", errors="backslashreplace")
        setattr(sys, name, own)
        for handler in logging.root.handlers:
            if isinstance(handler, logging.StreamHandler) and handler.stream is shared:
                handler.stream = own
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), descriptor)
    # A shell ignores these for what it starts in the background, and children would inherit that.
    for name in ("SIGINT", "SIGQUIT"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_IGN:
            signal.signal(getattr(signal, name), signal.SIG_DFL)


def adjust_salt(run: Dict[str, Any]) -> None:
    # Rendered templates pass through temporary files, which a killed Salt leaves behind.
    salt.utils.files.mkstemp = functools.partial(salt.utils.files.mkstemp, prefix=run["run_id"] + ".tmp.")
    if not run["output"]:
        salt.output.display_output = lambda *args, **kwargs: None
    # Salt 3008 gives asterisks for pillar.get in slots, Python templates and custom states.
    masking = getattr(sys.modules.get("salt.utils.secret"), "mask_pillar", None)
    if masking is not None:
        masking.set(False)


def save_time(opts: Any) -> None:
    """Spare Salt work that no state can notice, as far as this Python and this Salt allow."""
    # The collector would search all that Salt has loaded so far again and again, longest at exit.
    with contextlib.suppress(AttributeError):
        gc.freeze()
    # Salt 3006 and 3008 wait for the disk after each file that they cache, but this cache is deleted after the run.
    with contextlib.suppress(AttributeError):
        writer = salt.utils.atomicfile._AtomicWFile
        close, cache = writer.close, os.path.join(opts["cachedir"], "")

        def close_unsynced(self: Any) -> Any:
            fsync = os.fsync
            if str(getattr(self, "_filename", "")).startswith(cache):
                os.fsync = lambda fd: None
            try:
                return close(self)
            finally:
                os.fsync = fsync

        writer.close = close_unsynced
