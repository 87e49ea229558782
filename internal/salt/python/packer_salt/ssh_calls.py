"""Carries a call in an SLS file, such as salt['file.read'](path), from the host to the guest.

salt-ssh would put the arguments on a command line and read them back as YAML, which changes text
that has a # in it, and shows secrets in process lists. Salt 3006 would also return an error as if
it were the value. So the call travels in a file, and ssh_guest.py answers it.
"""

import functools
import json
import os
import tempfile
from typing import Any, Callable, Dict, Optional

import salt.utils.json
from salt.exceptions import CommandExecutionError

from packer_salt import hooks, run, values
from packer_salt.ssh_guest import CARRIER

# The id that the guest's Salt has, once it has told us.
minion_id: Optional[str] = None

# salt-ssh's connection for the whole run, while it waits to learn that id.
_waiting: Any = None
_functions_found: Dict[str, bool] = {}


def install(cachedir: str) -> None:
    hooks.wrap("minion-id", _note_connection)
    hooks.wrap("calls", functools.partial(_get_function, cachedir))
    hooks.wrap("has-function", functools.partial(_has_function, cachedir))


def _note_connection(usual: Callable[..., Any], connection: Any) -> Any:
    global _waiting
    _waiting = connection
    return usual(connection)


def _name_in_guest(functions: Any, key: Any) -> Optional[str]:
    """Return the function's whole name, or None for a module and for what salt-ssh answers on the host."""
    # For salt.file.read, Salt 3006 makes a second object that has the module's name.
    module = vars(functions).get("cmd_prefix")
    name = f"{module}.{key}" if module else str(key)
    return name if "." in name and name not in functions.wfuncs and name not in functions.aliases else None


def _get_function(cachedir: str, usual: Callable[..., Any], functions: Any, key: Any) -> Any:
    name = _name_in_guest(functions, key)
    if not name:
        return usual(functions, key)

    def call(*args: Any, **kwargs: Any) -> Any:
        value = _ask(cachedir, functions, {"function": name, "only_look": False, "args": args, "kwargs": kwargs})
        if name == "test.opts_pkg":
            _adopt_options(value, cachedir)
        return value

    return call


def _adopt_options(guest: Dict[str, Any], cachedir: str) -> None:
    """salt-ssh starts by asking for the guest's options, and renders with them."""
    global minion_id
    hooks.require_used("minion-id")
    _waiting.id = minion_id = guest["id"]
    # Older releases write to this folder on the host.
    guest["cachedir"] = cachedir


def _has_function(cachedir: str, usual: Callable[..., Any], functions: Any, key: Any) -> bool:
    name = _name_in_guest(functions, key)
    if not name:
        return bool(usual(functions, key))
    if name not in _functions_found:
        _functions_found[name] = _ask(cachedir, functions, {"function": name, "only_look": True})
    return _functions_found[name]


def _ask(cachedir: str, functions: Any, call: Dict[str, Any]) -> Any:
    connection = hooks.get("connection")(
        functions.opts,
        list(CARRIER),
        mods=functions.mods,
        disable_wipe=True,
        fsclient=functions.fsclient,
        minion_opts=functions.minion_opts,
        **functions.kwargs,
    )
    with tempfile.NamedTemporaryFile("w", dir=cachedir, encoding="ascii") as file:
        # Custom modules and functions such as match.pillar need the pillar.
        print(json.dumps(values.encode(dict(call, pillar=functions.opts.get("pillar")))), file=file, flush=True)
        connection.shell.send(file.name, f"{os.path.dirname(connection.thin_dir)}/{run.CALL_FILE}")
    stdout, stderr, status = connection.cmd_block()
    try:
        reply = json.loads(salt.utils.json.find_json(stdout)["local"]["return"], object_hook=values.decode_object)
    except (ValueError, KeyError, TypeError) as error:
        raise CommandExecutionError(
            f"{call['function']}: in the guest, Salt exited with status {status}\n{stdout}\n{stderr}".strip()
        ) from error
    if "error" in reply:
        raise CommandExecutionError(reply["error"])
    return reply["value"]
