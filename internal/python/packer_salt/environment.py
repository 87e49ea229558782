"""The environment variables of salt-call, which the programs that states start inherit."""

import os
import shlex
import shutil
import sys

from packer_salt import run, steps


def set_variables() -> None:
    """Set environment_vars on Unix, where a shell has exported them, but has dropped or changed those such as UID."""
    folder = run.secrets_folders()[1]
    if not folder:
        return
    with open(os.path.join(folder, "environment"), "rb") as file:
        # The file has a command `export_variable 'NAME=VALUE'` for each.
        words = shlex.split(os.fsdecode(file.read()))
    for assignment in words[1::2]:
        name, _, value = assignment.partition("=")
        os.environ[name] = value


def offer_salt_call() -> None:
    """Let states start this Salt as `salt-call`. PATH stays as it is if that name already leads to this Salt.

    This is not for salt-ssh, whose trees often install Salt unless there is a salt-call.
    """
    found, own_folder = shutil.which("salt-call"), os.path.dirname(os.path.realpath(sys.argv[0]))
    if found and os.path.dirname(os.path.realpath(found)) == own_folder:
        return
    # On Unix, Salt's own folder may hold a python3 and a pip too, which must not hide the guest's.
    folder = own_folder if os.name == "nt" else _write_launcher()
    # The launcher cannot run if the work folder is mounted noexec.
    if shutil.which("salt-call", path=folder):
        usual = os.environ.get("PATH", os.defpath)
        # Go last if possible, so that a Salt which the states install takes over.
        os.environ["PATH"] = os.pathsep.join([folder, usual] if found else [usual, folder])


def _write_launcher() -> str:
    """Write a salt-call into a folder of its own, and return that folder."""
    folder = run.path("launcher")
    os.makedirs(folder, 0o700, exist_ok=True)
    with open(os.path.join(folder, "salt-call"), "wb") as file:
        file.write(os.fsencode(f'#!/bin/sh\nexec {" ".join(map(shlex.quote, steps.command()))} "$@"\n'))
    os.chmod(file.name, 0o700)
    return folder
