"""Carries a call in an SLS file, such as salt['file.read'](path), from the host to the guest.

salt-ssh would put the arguments on a command line and read them back as YAML, which changes text
that has a # in it, and shows secrets in process lists. Salt 3006 would also return an error as if
it were the value. So the call travels in a file, and ssh_guest.py answers it.
"""

import functools
import json
import os
import tempfile
from typing import Any, Dict

import salt.utils.json
from salt.exceptions import CommandExecutionError

from packer_salt import hooks, run, values
from packer_salt.salt_types import Connection, Function, Returned, SSHFunctions
from packer_salt.ssh import ssh_rendering
from packer_salt.ssh.ssh_guest import PLACEHOLDER_CALL, Call, Reply

_functions_found: Dict[str, bool] = {}


def install(cachedir: str) -> None:
    hooks.wrap("calls", functools.partial(_get_function, cachedir))
    hooks.wrap("has-function", functools.partial(_has_function, cachedir))


class _Module:
    """The `salt.pillar` of `salt.pillar.get(key)`. On Salt 3006's own object, `get` would find a method instead."""

    def __init__(self, functions: SSHFunctions, name: str) -> None:
        self._functions, self._name = functions, name

    def __getitem__(self, function: str) -> Returned:
        return self._functions[f"{self._name}.{function}"]

    def __getattr__(self, function: str) -> Returned:
        if function.startswith("_"):
            raise AttributeError(function)
        return self[function]


def _runs_in_guest(functions: SSHFunctions, name: str) -> bool:
    """Return whether the guest has to run this. It need not for a bare module name, or one of salt-ssh's wrappers."""
    # salt-ssh's own mine.get would look for other machines in a roster.
    return name == "mine.get" or "." in name and name not in functions.wfuncs and name not in functions.aliases


def _get_function(cachedir: str, usual: Function, functions: SSHFunctions, name: str) -> Returned:
    if name in ssh_rendering.READING_FUNCTIONS:
        return ssh_rendering.real_function(functions, name)
    if name == "pillar.items":
        # Given a key, salt-ssh's version returns its bare value.
        item, items = ssh_rendering.real_function(functions, "pillar.item"), usual(functions, name)
        return lambda *keys, **kwargs: item(*keys) if keys else items(**kwargs)
    if not _runs_in_guest(functions, name):
        found = usual(functions, name)
        return _Module(functions, name) if isinstance(found, type(functions)) else found

    def call(*args: Any, **kwargs: Any) -> Returned:
        value = _ask(cachedir, functions, {"function": name, "only_lookup": False, "args": args, "kwargs": kwargs})
        if name == "test.opts_pkg":
            ssh_rendering.adopt_options(value)
        return value

    return call


def _has_function(cachedir: str, usual: Function, functions: SSHFunctions, name: str) -> bool:
    if not _runs_in_guest(functions, name):
        return "." in name and bool(usual(functions, name))
    if name not in _functions_found:
        _functions_found[name] = _ask(cachedir, functions, {"function": name, "only_lookup": True})
    return _functions_found[name]


def send_json(cachedir: str, connection: Connection, name: str, value: object) -> None:
    """Write a file in the guest's private folder, by way of the host's cachedir."""
    with tempfile.NamedTemporaryFile("w", dir=cachedir, encoding="ascii") as file:
        print(json.dumps(value), file=file, flush=True)
        connection.shell.send(file.name, f"{os.path.dirname(connection.thin_dir)}/{name}")


def _ask(cachedir: str, functions: SSHFunctions, call: Call) -> Returned:
    connection = hooks.get("connection")(
        functions.opts,
        list(PLACEHOLDER_CALL),
        mods=functions.mods,
        disable_wipe=True,
        fsclient=functions.fsclient,
        minion_opts=functions.minion_opts,
        **functions.kwargs,
    )
    # Custom modules and functions such as match.pillar need the pillar.
    send_json(cachedir, connection, run.CALL_FILE, values.encode(dict(call, pillar=ssh_rendering.pillar(functions))))
    stdout, stderr, status = connection.cmd_block()
    try:
        answer = salt.utils.json.find_json(stdout)["local"]["return"]
        reply: Reply = json.loads(answer, object_hook=values.decode_object)
    except (ValueError, KeyError, TypeError) as error:
        raise CommandExecutionError(
            f"{call['function']}: in the guest, Salt exited with status {status}\n{stdout}\n{stderr}".strip()
        ) from error
    if "error" in reply:
        raise CommandExecutionError(reply["error"])
    if "grains" in reply:
        ssh_rendering.adopt_grains(functions, reply["grains"])
    return reply["value"]
