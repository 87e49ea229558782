"""The executor through which salt-masterless runs the states. It reads run.json beside the minion's configuration.

This file and those that it imports have to run on Python 3.6.
"""

import contextlib
import json
import multiprocessing
import os
import sys
from typing import Any, Callable, Dict, List

import salt.config
import salt.minion
import salt.version
from packer_messages import Channel, announcing, slim_result
from packer_process import call, prepare

# Salt's loader provides these.
__salt__: Dict[str, Callable[..., Any]]
__context__: Dict[str, Any]


def execute(opts: Any, data: Dict[str, Any], func: Any, args: List[Any], kwargs: Dict[str, Any]) -> Any:
    """Call the state function, and send its result."""
    with open(os.path.join(os.path.dirname(opts["conf_file"]), "run.json"), encoding="utf-8") as file:
        run = json.load(file)
    channel = Channel(run["token"], run["channel"])
    channel.send("version", salt.version.__version__)
    prepare(opts, run)
    if run["states"]:
        kwargs = dict(kwargs, mods=run["states"])

    try:
        if not hasattr(func, "loader"):
            raise RuntimeError("this Salt is too old for the plugin; set salt_version to 3006 or newer")
        minion = restart(opts) if amend_config(opts, run["config_dir"]) else __salt__
        # Custom modules can also come from another backend, as formulas do from gitfs.
        if run["sync"] or list(opts["fileserver_backend"]) != ["roots"]:
            if any(minion["saltutil.sync_all"](environments(minion, opts, kwargs), refresh=False).values()):
                minion = restart(opts)
        func = minion[data["fun"]]
        # On Windows and macOS a parallel state starts afresh, and may render the pillar again.
        if run["pillar_file"] and multiprocessing.get_start_method() != "spawn":
            os.remove(run["pillar_file"])
        with announcing(channel):
            returned = call(func, args, kwargs, run)
        __context__["retcode"] = retcode = func.loader.pack["__context__"].get("retcode", 0)
        channel.send_json("result", slim_result(returned))

        if run["verify"] and retcode == 0:
            channel.send("phase", "verify")
            second = call(restart(opts)[data["fun"]], args, dict(kwargs, test=True), run)
            channel.send_json("second", slim_result(second))
    except Exception as error:
        channel.send("fail", "Salt stopped with an error")
        print(f"{type(error).__name__}: {error}", file=sys.stderr)
        # salt-call would answer some errors with the function's whole manual.
        raise SystemExit(1) from error
    return returned


def amend_config(opts: Any, config_dir: str) -> bool:
    """Make up for what our layers change in the guest's configuration, and return whether there was anything."""
    path = os.path.join(config_dir, "minion")
    # Salt skips an included file that it cannot parse. The guest's main file has to fail, as it does by itself.
    main = salt.config._read_conf_file(path) if os.path.exists(path) else {}
    drop_ins = salt.config.include_config("minion.d/*.conf", path, verbose=False)
    # A setting in minion.d replaces that in the main file, but within our layer the two would be joined.
    amendments: Dict[str, Any] = {key: None for key in drop_ins if isinstance(main.get(key), (dict, list))}
    own_modules = drop_ins.get("extension_modules", main.get("extension_modules"))
    if own_modules:
        amendments["module_dirs"] = [own_modules]
    if not amendments:
        return False

    before = salt.config.minion_config(opts["conf_file"])
    with open(os.path.join(os.path.dirname(opts["conf_file"]), "amend.conf"), "w", encoding="utf-8") as file:
        json.dump(amendments, file, ensure_ascii=False)
    after = salt.config.minion_config(opts["conf_file"])
    for key in amendments:
        # What a flag has set stays.
        if opts.get(key) == before.get(key):
            opts[key] = after.get(key)
    return True


def environments(minion: Any, opts: Any, kwargs: Dict[str, Any]) -> List[str]:
    """Return the environments whose custom modules the run may need."""
    chosen = kwargs.get("saltenv") or opts.get("saltenv")
    if chosen:
        return [str(chosen)]
    # The top file may itself need a custom grain or module, and then says nothing yet.
    with contextlib.suppress(Exception):
        top = minion["state.show_top"]()
        if isinstance(top, dict):
            return ["base"] + [name for name in top if name != "base"]
    return ["base"]


def restart(opts: Any) -> Any:
    """Return the functions of a minion that has loaded its grains, pillar and modules anew."""
    # Salt would merge the new pillar over the one that it rendered without the custom modules.
    opts["pillar"] = salt.config.minion_config(opts["conf_file"]).get("pillar", {})
    return salt.minion.SMinion(opts).functions
