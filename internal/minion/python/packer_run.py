"""The executor through which salt-call runs the states and reports to Packer.

It reads run.json beside the minion's configuration, and sends the messages that
the Go package `wire` describes. It has to run on Python 3.6.
"""

import contextlib
import functools
import gc
import json
import logging
import multiprocessing
import os
import signal
import sys
from typing import Any, Callable, Dict, Iterator, List

import salt.config
import salt.minion
import salt.output
import salt.state
import salt.utils.atomicfile
import salt.utils.files
import salt.version

# Salt's loader provides these.
__salt__: Dict[str, Callable[..., Any]]
__context__: Dict[str, Any]

# With its header, a message stays within the 512 bytes that every pipe writes in one piece.
PART = 470


class Channel:
    """Sends messages to the plugin."""

    def __init__(self, token: str, descriptor: int) -> None:
        self.token = token
        self.descriptor = os.dup(descriptor)
        if descriptor > 2:
            os.close(descriptor)

    def send(self, kind: str, text: str) -> None:
        for start in range(0, len(text), PART):
            more = "+" if start + PART < len(text) else ""
            message = f"@@{self.token} {kind}{more} {text[start : start + PART]}\n"
            os.write(self.descriptor, message.encode("ascii", "replace"))

    def send_json(self, kind: str, value: Any) -> None:
        self.send(kind, json.dumps(value, separators=(",", ":"), default=str, skipkeys=True))


def execute(opts: Any, data: Dict[str, Any], func: Any, args: List[Any], kwargs: Dict[str, Any]) -> Any:
    """Call the state function, and send its result."""
    with open(os.path.join(os.path.dirname(opts["conf_file"]), "run.json"), encoding="utf-8") as file:
        run = json.load(file)
    channel = Channel(run["token"], run["channel"])
    channel.send("version", salt.version.__version__)
    shield_children()
    adjust_salt(run)
    save_time(opts)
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


def call(func: Any, args: List[Any], kwargs: Dict[str, Any], run: Dict[str, Any]) -> Any:
    # States that write to {{ opts.config_dir }} mean the guest's folder, not our private one.
    func.func.__globals__["__opts__"]["config_dir"] = run["config_dir"]
    return func(*args, **kwargs)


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


@contextlib.contextmanager
def announcing(channel: Channel) -> Iterator[None]:
    """Send each state's result as it ends, as far as this Salt's internals allow."""
    event = getattr(salt.state.State, "event", None)

    def announce(self: Any, state: Any, *args: Any, **kwargs: Any) -> Any:
        with contextlib.suppress(Exception):
            # A parallel state is announced when it starts, without a result.
            if not (state["result"] is None and "in a separate process" in str(state["comment"])):
                channel.send_json("state", dict(slim_state(state), comment=None, changes=changed(state)))
        return event(self, state, *args, **kwargs) if event else None

    salt.state.State.event = announce
    try:
        yield
    finally:
        salt.state.State.event = event


def slim_result(returned: Any) -> Any:
    if not isinstance(returned, dict):
        return returned
    return {key: slim_state(state) if isinstance(state, dict) else state for key, state in returned.items()}


def slim_state(state: Dict[str, Any]) -> Dict[str, Any]:
    """Return a state's result without its changes, which can be huge, but for a failed command's output."""
    slim = {key: text(state.get(key)) for key in ("__id__", "__sls__", "name", "comment", "warnings", "duration")}
    slim.update({key: state[key] for key in ("result", "__run_num__") if key in state}, changes=changed(state))
    if state.get("result") is False and isinstance(state.get("changes"), dict):
        slim["changes"] = {key: text(state["changes"].get(key)) for key in ("stdout", "stderr")}
    return slim


def changed(state: Dict[str, Any]) -> Dict[str, bool]:
    return {"changed": True} if state.get("changes") else {}


def text(value: Any) -> Any:
    if isinstance(value, list):
        return [text(item) for item in value]
    return None if value is None else str(value)
