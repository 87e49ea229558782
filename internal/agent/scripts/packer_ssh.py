"""The executor of each salt-call that salt-ssh starts in the guest.

It makes states run as they do under salt-masterless, whose executor lies beside it.
"""

import importlib
import json
import os
import tempfile
from typing import Any, Dict, List

import salt.state
import salt.version

# Salt has this folder on the path only while it loads a module.
masterless = importlib.import_module("packer_run")


def execute(opts: Any, data: Dict[str, Any], func: Any, args: List[Any], kwargs: Dict[str, Any]) -> Any:
    settings = opts["packer_ssh"]
    work = settings["work"]
    with open(work + "/conf/run.json", encoding="utf-8") as file:
        run = json.load(file)
    os.environ["PATH"] = os.environ["PATH"].replace(os.pathsep + work + "/bin", "")
    masterless.shield_children()
    masterless.adjust_salt(run)
    masterless.save_time(opts)
    # Salt saves grains and schedules beside this file, from where links lead to the guest's own.
    func.func.__globals__["__opts__"]["conf_file"] = work + "/conf/minion"
    if data["fun"] != "state.pkg":
        returned = masterless.call(func, args, kwargs, run)
        if data["fun"] == "test.opts_pkg":
            # salt-ssh renders with these options, and older releases write to their cachedir on the host.
            returned.update(cachedir=settings["host_cache"], config_dir=run["config_dir"])
        return returned

    channel = masterless.Channel(run["token"], os.open(settings["events"], os.O_WRONLY))
    channel.send("version", salt.version.__version__)
    divert_package(args[0], work + "/states", settings["environments"])
    with masterless.announcing(channel):
        return masterless.slim_result(masterless.call(func, args, kwargs, run))


def divert_package(archive: str, tree: str, environments: List[str]) -> None:
    """Have state.pkg unpack the pillar beside its archive, and find files in the whole state tree.

    Setting TMPDIR would do the former, but states would inherit it.
    """
    usual = tempfile.tempdir
    tempfile.tempdir = os.path.dirname(os.path.realpath(archive))
    initialise = salt.state.State.__init__

    def with_tree(self: Any, opts: Any, *args: Any, **kwargs: Any) -> None:
        salt.state.State.__init__ = initialise
        tempfile.tempdir = usual
        roots = dict(opts["file_roots"])
        for name in environments:
            roots[name] = [tree, *roots.get(name, [])]
        opts["file_roots"] = roots
        initialise(self, opts, *args, **kwargs)

    salt.state.State.__init__ = with_tree
