"""Fixtures for testing our Python on real Salt, in one process, without Packer or a guest.

TestPytestOnEachSalt in pytest_test.go starts pytest. It first unpacks the code into a work folder, with the settings
that the plugin writes for an empty block.
"""

import json
import logging
import os
import pathlib
import sys
import textwrap

import pytest
import salt.config
import salt.state
import salt.utils.entrypoints

from packer_salt import applying, files, hooks, run
from packer_salt.output import missing, results
from packer_salt.passes import journal

SETTINGS_FILE = pathlib.Path(run.lasting("conf", "run.json"))
if not SETTINGS_FILE.exists():
    raise pytest.UsageError("start these tests with `go test ./internal/python -run Pytest`")
EMPTY_BLOCK = SETTINGS_FILE.read_text()

# Importing Salt adds a handler that would print all records at exit.
logging.root.handlers.clear()


def _work_files():
    return {os.path.join(folder, name) for folder in (run.path(), run.lasting()) for name in os.listdir(folder)}


@pytest.fixture(autouse=True)
def new_run(monkeypatch):
    """Undo what a test's run leaves in the work folder, in Salt and in our modules."""
    wrap = hooks.wrap

    def wrap_until_the_end(name, replacement):
        monkeypatch.setattr(*hooks._find(name))
        wrap(name, replacement)

    monkeypatch.setattr(hooks, "wrap", wrap_until_the_end)
    monkeypatch.setattr(hooks, "_used", set())
    monkeypatch.setattr(results, "known", {})
    monkeypatch.setattr(results, "failed_within", {})
    monkeypatch.setattr(missing, "reasons", {})
    monkeypatch.setattr(sys, "path", list(sys.path))
    before = _work_files()
    yield
    for path in _work_files() - before:
        files.remove_all(path)
    SETTINGS_FILE.write_text(EMPTY_BLOCK)
    for cached in (run.settings, journal._file, journal.passes):
        cached.cache_clear()


@pytest.fixture
def settings():
    """Return a function that changes fields of run.settings()."""

    def change(**fields):
        SETTINGS_FILE.write_text(json.dumps({**json.loads(SETTINGS_FILE.read_text()), **fields}))
        run.settings.cache_clear()

    return change


class Plugin:
    """Reads the messages that the plugin would get."""

    def __init__(self, path):
        self.path = path

    def messages(self):
        """Return the kind and the text of each."""
        found, text = [], b""
        for line in self.path.read_bytes().splitlines():
            _, header, part = line.decode("latin-1").split(" ", 2)
            text += part.encode("latin-1")
            if not header.endswith("+"):
                found.append((header.split(":")[0], text.decode("utf-8")))
                text = b""
        return found

    def texts(self, kind):
        return [text for its_kind, text in self.messages() if its_kind == kind]

    def values(self, kind):
        return [json.loads(text) for text in self.texts(kind)]


@pytest.fixture
def plugin(monkeypatch):
    path = pathlib.Path(run.path("messages"))
    path.touch()
    monkeypatch.setattr(run, "_channel", None)
    run.connect(str(path))
    yield Plugin(path)
    os.close(run.channel().descriptor)


@pytest.fixture
def write(tmp_path):
    """Return a function that writes files below tmp_path, given their texts by path."""

    def write_files(texts):
        for name, text in texts.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(textwrap.dedent(text))

    return write_files


def _all_but(kind, needed):
    names = (os.path.splitext(name)[0] for name in os.listdir(os.path.join(hooks.SALT_FOLDER, kind)))
    return [name for name in names if name not in needed.split()]


@pytest.fixture
def opts(tmp_path, monkeypatch):
    """The options of a masterless minion whose roots are the folders salt and pillar of tmp_path."""
    # Searching for extensions is slow, and so is trying all modules whenever a function is missing.
    monkeypatch.setattr(salt.utils.entrypoints, "iter_entry_points", lambda *args, **kwargs: [])
    options = salt.config.apply_minion_config(
        {
            "disable_modules": _all_but("modules", "cmdmod config cp grains pillar saltutil state test"),
            "disable_states": _all_but("states", "cmd module test"),
            "id": "guest",
            "root_dir": str(tmp_path / "root"),
            "file_client": "local",
            "file_roots": {"base": [str(tmp_path / "salt")]},
            "pillar_roots": {"base": [str(tmp_path / "pillar")]},
            "fileserver_list_cache_time": 0,
            "pillar_safe_render_error": False,
            "state_events": False,
        }
    )
    options.update(cachedir=str(tmp_path / "cache"), extension_modules=str(tmp_path / "extmods"))
    options["grains"] = {"os": "Test", "os_family": "Test", "kernel": "Linux", "shell": "/bin/sh", "id": "guest"}
    os.mkdir(options["cachedir"])
    return options


class Minion:
    """Renders and applies the file main.sls with real Salt."""

    def __init__(self, opts, write):
        self.write = write
        self.opts = opts

    def render(self, sls):
        """Return Salt's State object, the rendered states and the errors."""
        self.write({"salt/main.sls": sls})
        highstate = salt.state.HighState(self.opts)
        return (highstate.state, *highstate.render_highstate({"base": ["main"]}))

    def apply(self, sls):
        """Return what applying.apply does. Its hooks around the states are removed again, for the next pass."""

        def state_apply():
            runner, high, errors = self.render(sls)
            return errors or runner.call_high(high)

        journal.passes.cache_clear()
        originals = dict(vars(salt.state.State))
        try:
            return applying.apply(self.opts, state_apply)
        finally:
            for name, original in originals.items():
                if vars(salt.state.State)[name] is not original:
                    setattr(salt.state.State, name, original)


@pytest.fixture
def minion(opts, write, plugin, settings, tmp_path):
    write({"journal": ""})
    settings(journal_file=str(tmp_path / "journal"))
    # Salt's loader logs thousands of lines at lower levels.
    logging.disable(logging.INFO)
    yield Minion(opts, write)
    logging.disable(logging.NOTSET)
