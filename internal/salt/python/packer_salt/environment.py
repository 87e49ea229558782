"""The environment variables of salt-call, which the programs that states start inherit."""

import os
import shlex

from packer_salt import run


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
