"""The executor of each salt-call that salt-ssh starts in the guest.

It makes states run as they do under salt-masterless, whose modules lie beside it.
"""

import json
import os
import tempfile
from typing import Any, Dict, List

import salt.state
import salt.version
from packer_messages import Channel, announcing, slim_result
from packer_process import call, prepare

# Salt's loader provides this.
__context__: Dict[str, Any]


def execute(opts: Any, data: Dict[str, Any], func: Any, args: List[Any], kwargs: Dict[str, Any]) -> Any:
    settings = opts["packer_ssh"]
    work = settings["work"]
    with open(work + "/conf/run.json", encoding="utf-8") as file:
        run = json.load(file)
    os.environ["PATH"] = os.environ["PATH"].replace(os.pathsep + work + "/bin", "")
    prepare(opts, run)
    # Salt saves grains and schedules beside this file, from where links lead to the guest's own.
    func.func.__globals__["__opts__"]["conf_file"] = work + "/conf/minion"
    if data["fun"] != "state.pkg":
        load_pillar(func, work + "/thin/packer_pillar.json")
        returned = call(func, args, kwargs, run)
        # salt-ssh would fail the whole rendering for a call such as cmd.retcode("false").
        __context__["retcode"] = 0
        if data["fun"] == "test.opts_pkg":
            # salt-ssh renders with these options, and older releases write to their cachedir on the host.
            returned.update(cachedir=settings["host_cache"], config_dir=run["config_dir"])
        return returned

    channel = Channel(run["token"], os.open(settings["events"], os.O_WRONLY))
    channel.send("version", salt.version.__version__)
    divert_package(args[0], work + "/states", settings["environments"])
    with announcing(channel):
        return slim_result(call(func, args, kwargs, run))


def load_pillar(func: Any, path: str) -> None:
    """Give a call from an SLS file the pillar, which our roster has sent ahead."""
    if os.path.exists(path):
        with open(path, encoding="utf-8") as file:
            pillar = json.load(file)
        func.loader.pack["__pillar__"].update(pillar)
        func.loader.opts["pillar"] = func.func.__globals__["__opts__"]["pillar"] = pillar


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
