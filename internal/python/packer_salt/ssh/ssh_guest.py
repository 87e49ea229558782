"""Serves each salt-call that salt-ssh starts in the guest. ssh_host.py is the other end."""

import functools
import json
import os
import sys
import tempfile
from typing import Any, Callable, List, Optional, Sequence

import salt.version

from packer_salt import applying, hooks, run, values
from packer_salt.output import results
from packer_salt.salt_types import Context, Function, Grains, Keywords, Loader, Opts, Pillar, Returned, Runner
from packer_salt.typed_dict import TypedDict

# When salt-call gets these arguments, it runs the call that the host has uploaded to run.CALL_FILE instead.
PLACEHOLDER_CALL = ["test.echo", "packer_call"]

_answer_stream = sys.stdout


class Call(TypedDict, total=False):
    """A function call in an SLS file."""

    function: str
    # Whether the host asks only if there is such a function. The call then has no arguments.
    only_lookup: bool
    args: Sequence[object]
    kwargs: Keywords
    pillar: Pillar


class Reply(TypedDict, total=False):
    # It has one of these two.
    value: Returned
    error: str
    # All grains, after a call that may have set one.
    grains: Grains


@functools.lru_cache(maxsize=None)
def _call() -> Optional[Call]:
    """Return the call in run.CALL_FILE, or None if this salt-call was not started with PLACEHOLDER_CALL."""
    if sys.argv[-len(PLACEHOLDER_CALL) :] != PLACEHOLDER_CALL:
        return None
    with open(run.path(run.CALL_FILE), encoding="ascii") as file:
        call: Call = json.load(file, object_hook=values.decode_object)
    return call


def prepare_process() -> None:
    global _answer_stream
    # Restore the environment variables: salt-ssh's script empties SUDO_USER, and the agent may add its scp to PATH.
    with open(run.path(run.ENV_VARS_FILE), encoding="ascii") as file:
        os.environ.update(json.load(file))
    # Discard what custom modules print, since salt-ssh would read it as part of the result.
    _answer_stream, sys.stdout = sys.stdout, open(os.devnull, "w", encoding="utf-8")


def minion_options() -> Opts:
    options: Opts = {
        # salt-ssh puts modules from outside the block's roots into the first folder. The last folder has priority.
        "module_dirs": [
            run.path("thin", "running_data", "var", "cache", "salt", "minion", "extmods"),
            run.path("extmods"),
        ],
        "file_roots": run.file_roots(),
        # Use only the host's pillar. One in the guest would be seen by file templates, but not by SLS files.
        "pillar_roots": {"base": []},
        "ext_pillar": [],
        "grains_cache": False,
    }
    call = _call()
    if call and call["pillar"]:
        options["pillar"] = call["pillar"]
    return options


def execute(
    opts: Opts, functions: Loader, context: Context, name: str, args: List[object], kwargs: Keywords
) -> Returned:
    returned = _execute(opts, functions, context, name, args, kwargs)
    sys.stdout = _answer_stream
    return returned


def _execute(
    opts: Opts, functions: Loader, context: Context, name: str, args: List[object], kwargs: Keywords
) -> Returned:
    if name == "state.pkg":
        run.channel().send("version", salt.version.__version__)
        _prepare_package(str(args[0]))
        return results.slim_result(applying.apply(opts, lambda: functions[name](*args, **kwargs)))
    if name == "test.opts_pkg":
        raise hooks.HookError("calls", "has no effect")

    applying.prepare_other_call()
    call = _call()
    if not call:
        return functions[name](*args, **kwargs)
    reply = _answer(functions, call)
    # salt-ssh would take a call such as cmd.retcode("false") for a failure.
    context["retcode"] = 0
    return json.dumps(values.encode(reply, other=repr))


def _answer(functions: Loader, call: Call) -> Reply:
    name = call["function"]
    if call["only_lookup"]:
        return {"value": name in functions}
    if name not in functions:
        return {"error": functions.missing_fun_string(name)}
    try:
        reply: Reply = {"value": functions[name](*call["args"], **call["kwargs"])}
        if name.startswith("grains."):
            # The call may have set one, which the rest of the SLS file has to see.
            reply["grains"] = functions["grains.items"]()
        return reply
    except Exception as error:
        return {"error": f"{name}: {type(error).__name__}: {error}"}


def _prepare_package(archive: str) -> None:
    """Have state.pkg unpack the pillar beside its archive, restore the types in it, and use all file roots.

    Setting TMPDIR would do the first, but states would inherit it.
    """
    usual_tempdir, unpacking = tempfile.tempdir, True
    tempfile.tempdir = os.path.dirname(os.path.realpath(archive))

    def load_with_types(load: Function, *args: Any, **kwargs: Any) -> Returned:
        return load(*args, **(dict(kwargs, object_hook=values.decode_object) if unpacking else kwargs))

    def add_tree(initialise: Callable[..., None], state: Runner, opts: Opts, *args: Any, **kwargs: Any) -> None:
        nonlocal unpacking
        if unpacking:
            hooks.require_used("read-states")
            tempfile.tempdir, unpacking = usual_tempdir, False
            roots = dict(opts["file_roots"])
            for name, ours in run.file_roots().items():
                roots[name] = [*ours, *roots.get(name, [])]
            opts["file_roots"] = roots
        initialise(state, opts, *args, **kwargs)

    hooks.wrap("read-states", load_with_types)
    hooks.wrap("state-tree", add_tree)
