"""Stands in for a guest's salt-call: it loads Salt once, and forks for each step that it reads from its input.

A step runs the plugin's own Python and real Salt, on the file main.sls. One call of a state function may be disturbed.
Nothing here runs a command that reboots: the plugin's Python is only told that it has held one back.
"""

import faulthandler
import gc
import json
import logging
import os
import signal
import sys
import traceback

work, tree, calls = sys.argv[1:]
sys.path.append(os.path.join(work, "lasting", "python"))

import salt.config  # noqa: E402
import salt.state  # noqa: E402
import salt.utils.entrypoints  # noqa: E402

from packer_salt import hooks, masterless, run  # noqa: E402
from packer_salt.reboots import reboot  # noqa: E402


def all_but(kind, *needed):
    return [name[:-3] for name in os.listdir(os.path.join(hooks.SALT_FOLDER, kind)) if name[:-3] not in needed]


settings = {
    # Salt tries all its modules whenever it lacks a function, which is slow. No package manager is among these.
    "disable_modules": all_but("modules", *"cmdmod config cp environ file grains pillar saltutil state test".split()),
    "disable_states": all_but("states", *"cmd environ file module test".split()),
    "id": "guest",
    "root_dir": os.path.join(work, "root"),
    "cachedir": os.path.join(work, "cache"),
    "file_client": "local",
    "file_roots": {"base": [tree]},
    "pillar_roots": {"base": []},
    "fileserver_list_cache_time": 0,
    "state_events": False,
}
# These two make a nested run several times faster.
logging.disable(logging.INFO)
salt.utils.entrypoints.iter_entry_points = lambda *args, **kwargs: []
opts = salt.config.apply_minion_config(settings)
opts.update(cachedir=settings["cachedir"], extension_modules=os.path.join(work, "modules"))
opts["grains"] = {"os": "Test", "os_family": "Test", "kernel": "Linux", "shell": "/bin/sh", "id": "guest"}
os.makedirs(opts["cachedir"], exist_ok=True)
highstate = salt.state.HighState(opts)


def apply(test=False):
    highstate.state.opts["test"] = highstate.state.states.opts["test"] = test
    high, errors = highstate.render_highstate({"base": ["main"]})
    return errors or highstate.state.call_high(high)


def load_modules():
    """Do before the first fork what each step would otherwise do again."""
    state = highstate.state
    for module in ("cmd", "file", "test", "environ", "module"):
        state.states.get(module + ".mod_watch")
    for module in ("cmd", "file", "test", "environ", "config", "cp", "state"):
        state.functions.get(module + ".run")
    salt.template.compile_template_str("a: {{ 1 }}", state.rend, "jinja|yaml", [], [])
    gc.freeze()


def disturb(step, usual, runner, low, *args, **kwargs):
    # The plugin calls test.nop in place of a state that does not run again.
    if low.get("__prereq__") or runner.opts.get("test") or (low["state"], low["fun"]) == ("test", "nop"):
        return usual(runner, low, *args, **kwargs)
    with open(calls, "a") as file:
        file.write(".")
    how = step["How"] if os.path.getsize(calls) == step["At"] else ""
    if how == "fails":
        low = {key: low[key] for key in ("name", "__id__", "__sls__", "__env__")}
        return usual(runner, dict(low, state="test", fun="fail_without_changes"), *args, **kwargs)
    result = usual(runner, low, *args, **kwargs)
    if how == "reboots afterwards":
        reboot._hold_back()
    elif how == "fails after its work":
        result["result"] = False
    elif how == "is cut off" and result["changes"]:
        os.kill(os.getpid(), signal.SIGKILL)
    return result


def run_step(step):
    # End a step that hangs, and show where.
    faulthandler.dump_traceback_later(120, exit=True)
    run.connect()
    hooks.wrap("state-call", lambda *args, **kwargs: disturb(step, *args, **kwargs))
    masterless.execute(opts, {"state.apply": apply}, {}, "state.apply", [], {})


load_modules()
for line in sys.stdin:
    child = os.fork()
    if not child:
        try:
            run_step(json.loads(line))
        except SystemExit:
            pass
        except BaseException:
            traceback.print_exc()
        os._exit(0)
    print("\nkilled" if os.WIFSIGNALED(os.waitpid(child, 0)[1]) else "\nended", flush=True)
