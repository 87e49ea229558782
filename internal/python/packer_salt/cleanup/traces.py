"""Removes what a salt-call that a state starts leaves in the guest: a minion_id, keys, a cache and a log.

Such a salt-call has none of our hooks, and may be started by any path or through sudo. So we look at those places
before and after each state. What has appeared in them is Salt's if a salt-call has run meanwhile, which shows in its
log or in its folder of jobs. It stays until the run ends, since a later salt-call may need it.

Salt is imported only where it is needed, since the cleanup has to work even if a state has removed Salt.
"""

import contextlib
import functools
import json
import os
import shutil
import socket
import stat
import sys
from typing import Any, Dict, Iterator, List, NamedTuple, Optional, Sequence, Set, Tuple

from packer_salt import files, run
from packer_salt.salt_types import Function, Low, Opts, Returned, Runner
from packer_salt.typed_dict import TypedDict

# The watch is saved in this file, so that it goes on after a reboot or a kill in the middle of a state.
_RECORD = run.lasting("traces")


class _Places(NamedTuple):
    """Where a salt-call with the guest's own configuration writes."""

    minion_id: str
    private_key: str
    public_key: str
    master_key: str
    log: str
    cache: str
    jobs: str


class _Snapshot(NamedTuple):
    # The size and time of each place that exists.
    stamps: Dict[str, List[int]]
    # Those of the places and of the folders above them that exist.
    paths: List[str]
    # All that is in the cache.
    cached: List[str]
    # The size and time of the cache and of each folder in it, which change when a file is added there.
    cache_folders: Dict[str, Optional[List[int]]]
    hostname: str
    # The size and time of the program salt-minion, which change when a state installs Salt.
    installed: Optional[List[int]]


def _stamp(path: str) -> Optional[List[int]]:
    try:
        info = os.lstat(path)
    except OSError:
        return None
    return [info.st_size, info.st_mtime_ns]


def _list_cache(cache: str) -> Tuple[List[str], Dict[str, Optional[List[int]]]]:
    """Return the fields `cached` and `cache_folders` of a snapshot."""
    cached, stamps = [], {cache: _stamp(cache)}
    # With a separator at its end, a cache that is a link gets the stamp of its target too.
    for top, folders, names in os.walk(os.path.join(cache, "")):
        stamps[top] = _stamp(top)
        cached += [os.path.join(top, name) for name in folders + names]
    return cached, stamps


class _Record(TypedDict, total=False):
    """The attributes of a _Watch, as JSON has them. A new watch has only the first three."""

    places: Sequence[str]
    pidfile: str
    has_id_function: bool
    made: List[str]
    log_size: Optional[int]
    # In the file, this is a list.
    before: _Snapshot


class _Watch:
    def __init__(self, record: _Record) -> None:
        self.process = os.getpid()
        self.places = _Places(*record["places"])
        self.pidfile = record["pidfile"]
        self.has_id_function = record["has_id_function"]
        # The paths to remove.
        self.made = set(record.get("made", []))
        # The size to cut the log back to, if the guest had one and Salt has added to it.
        self.log_size = record.get("log_size")
        self.before = _Snapshot(*record["before"]) if "before" in record else self._snapshot()

    def save(self) -> None:
        # A disk that a state has filled must not fail the later states too.
        with contextlib.suppress(OSError):
            files.write_json(_RECORD, dict(vars(self), made=sorted(self.made)))

    def _snapshot(self, earlier: Optional[_Snapshot] = None) -> _Snapshot:
        """The cache may be large, so it is listed again only if one of its folders has changed since `earlier`."""
        stamps, paths = {}, set()
        for path in self.places:
            stamp = _stamp(path)
            if stamp:
                stamps[path] = stamp
            while path not in paths:
                paths.add(path)
                path = os.path.dirname(path)
        if earlier and all(_stamp(folder) == stamp for folder, stamp in earlier.cache_folders.items()):
            cached, cache_folders = earlier.cached, earlier.cache_folders
        else:
            cached, cache_folders = _list_cache(self.places.cache)
        minion = shutil.which("salt-minion")
        installed = _stamp(minion) if minion else None
        existing = sorted(filter(os.path.lexists, paths))
        return _Snapshot(stamps, existing, cached, cache_folders, socket.gethostname(), installed)

    def look(self, managed: str = "") -> None:
        """Record what has happened since the last look. `managed` is the name of the state that has run meanwhile."""
        # A parallel state's process would overwrite the record.
        if os.getpid() != self.process:
            return
        places, before, managed = self.places, self.before, os.path.normpath(managed)
        now = self._snapshot(before)
        if now == before and managed not in self.made:
            return
        written = {path for path, stamp in now.stamps.items() if stamp != before.stamps.get(path)}
        # A state that manages a path, or rewrites the id or a key, means it to stay.
        self.made -= {managed} | (written - {places.log, places.cache, places.jobs})
        # A salt-call that cannot reach its master may leave only keys, so the state's command has to tell.
        if self._salt_has_run(written, now) or "salt-call" in managed:
            new = {*now.paths, *now.cached} - {*before.paths, *before.cached, managed}
            if now.installed != before.installed:
                # The folders and the log belong to Salt's package.
                new &= {places.minion_id, places.private_key, places.public_key, places.master_key}
            self.made |= new - self._placed_by_the_state(written)
            if self.log_size is None and places.log in before.stamps and places.log in written - {managed}:
                self.log_size = before.stamps[places.log][0]
        self.before = now
        self.save()

    def _salt_has_run(self, written: Set[str], now: _Snapshot) -> bool:
        """Each call is noted in the folder of jobs. A salt-call that stops earlier writes its id or an error."""
        if self.places.jobs in written:
            return True
        return self.places.log in written and (self.places.minion_id in written or now.stamps[self.places.log][0] > 0)

    def _placed_by_the_state(self, written: Set[str]) -> Set[str]:
        """Return the files that Salt would have written otherwise. One script may write them and run salt-call."""
        places, placed = self.places, set()
        if places.minion_id in written and not self._holds_guessed_id():
            placed.add(places.minion_id)
        if not self._salt_made_keys(written):
            placed.update((places.private_key, places.public_key, places.master_key))
        return placed

    def _salt_made_keys(self, written: Set[str]) -> bool:
        places = self.places
        if not {places.private_key, places.public_key} <= written:
            return False
        # Salt makes keys only to reach a master. If it has called a function without reaching one, it had --local.
        if places.jobs in written and places.master_key not in written:
            return False
        return os.name == "nt" or stat.S_IMODE(os.lstat(places.private_key).st_mode) == 0o400

    def _holds_guessed_id(self) -> bool:
        """Salt writes the host's name, or the result of id_function, without a line break."""
        try:
            with open(self.places.minion_id, encoding="utf-8", errors="replace") as file:
                text = file.read()
        except OSError:
            return False
        if text.endswith("\n"):
            return False
        # minion_id_lowercase and minion_id_remove_domain may have changed the name.
        return self.has_id_function or any(_short(text) == _short(name) for name in self._host_names())

    def _host_names(self) -> Iterator[str]:
        # The state may have changed the name before or after salt-call.
        yield self.before.hostname
        yield socket.gethostname()
        with contextlib.suppress(ImportError):
            import salt.utils.network

            yield salt.utils.network.generate_minion_id()

    def remove(self) -> None:
        for path in sorted(self.made, reverse=True):
            if files.is_folder(path):
                files.remove_if_empty(path)
            elif os.path.lexists(path):
                files.remove(path)
                if path == self.places.private_key:
                    _send("note", f"Removed {path}, which a state's salt-call made; no two machines should share it")
        log = self.places.log
        if self.log_size is not None and files.is_file(log) and os.path.getsize(log) > self.log_size:
            os.truncate(log, self.log_size)
        self.made, self.log_size, self.before = set(), None, self._snapshot()
        self.save()


# The watch of this salt-call, once watching() has seen the guest's configuration.
_watch: Optional[_Watch] = None


def _short(name: str) -> str:
    return name.lower().split(".")[0]


def _saved_watch() -> Optional[_Watch]:
    if not os.path.exists(_RECORD):
        return None
    with open(_RECORD, encoding="ascii") as file:
        return _Watch(json.load(file))


def _new_watch(guest_options: Opts) -> _Watch:
    import salt.config
    import salt.syspaths

    options = {**salt.config.DEFAULT_MINION_OPTS, **guest_options}
    root = os.path.join(options["root_dir"] or salt.syspaths.ROOT_DIR, "")

    def in_root(*names: str) -> str:
        path = os.path.join(*map(str, names))
        return os.path.normpath(path if path.startswith(root) else os.path.join(root, path.lstrip(os.sep)))

    places = _Places(
        minion_id=in_root(salt.syspaths.CONFIG_DIR, "minion_id"),
        private_key=in_root(options["pki_dir"], "minion.pem"),
        public_key=in_root(options["pki_dir"], "minion.pub"),
        master_key=in_root(options["pki_dir"], "minion_master.pub"),
        log=in_root(options["log_file"]),
        cache=in_root(options["cachedir"]),
        jobs=in_root(options["cachedir"], "proc"),
    )
    has_id_function = bool(options.get("id_function"))
    watch = _Watch({"places": places, "pidfile": in_root(options["pidfile"]), "has_id_function": has_id_function})
    watch.save()
    return watch


@contextlib.contextmanager
def watching() -> Iterator[None]:
    """Enter this after config.install, so that our hook gets the guest's configuration before that overrides it."""
    from packer_salt import hooks

    global _watch
    _watch = _saved_watch()
    hooks.wrap("settings", _read_settings)
    try:
        yield
    finally:
        if _watch:
            _watch.look()


def _read_settings(apply: Function, overrides: Optional[Opts] = None, *args: Any, **kwargs: Any) -> Returned:
    global _watch
    _watch = _watch or _new_watch(overrides or {})
    return apply(overrides, *args, **kwargs)


def wrappers() -> Dict[str, Function]:
    return {"state-call": functools.partial(_call_state, _watch)} if _watch else {}


def _call_state(watch: _Watch, call: Function, runner: Runner, low: Low, *args: Any, **kwargs: Any) -> Returned:
    watch.look()
    try:
        return call(runner, low, *args, **kwargs)
    finally:
        watch.look(str(low.get("name")))


def remove() -> bool:
    """Remove what Salt has left, and return whether all went well. A minion that is running keeps its files."""
    watch = _saved_watch()
    if not watch or os.path.exists(watch.pidfile):
        return True
    try:
        watch.look()
        watch.remove()
    except OSError as error:
        _send("fail", f"cannot clean up the guest: {error}")
        return False
    return True


def remove_again_later() -> None:
    """Have the guest's script call remove() once more, after the shell commands that follow our salt-call."""
    with open(run.path("commands-follow"), "wb") as file:
        file.write(os.fsencode(sys.executable))


def _send(kind: str, text: str) -> None:
    # Sending fails if Packer is gone.
    with contextlib.suppress(OSError):
        run.channel().send(kind, text)
