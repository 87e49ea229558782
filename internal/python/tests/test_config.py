import json
import os
import pathlib

import pytest
import salt.config
import salt.loader
import salt.utils.network
import salt.utils.user

from packer_salt import config, run


@pytest.fixture
def load(write, tmp_path, monkeypatch):
    """Return a function that has Salt read the guest's options, with those of a block."""
    monkeypatch.setattr(salt.utils.network, "generate_minion_id", lambda: "host-name")

    def load_options(guest, block=None, more=None):
        options = {"replace": {}, "grains": {}, "ext_pillar": [], **(block or {})}
        pathlib.Path(run.lasting("conf", "options.yaml")).write_text(json.dumps(options))
        write({"etc/minion": json.dumps({"root_dir": str(tmp_path / "root"), **guest})})
        config.install(more or {})
        return salt.config.minion_config(str(tmp_path / "etc/minion"), cache_minion_id=True)

    return load_options


@pytest.mark.parametrize(
    "option, guest, block, wanted",
    [
        ("state_top", "own.sls", {}, "own.sls"),
        ("state_top", "own.sls", {"replace": {"state_top": "block.sls"}}, "block.sls"),
        ("providers", {"pkg": "a"}, {"replace": {"providers": {"service": "b"}}}, {"service": "b"}),
        (
            "grains",
            {"site": "north", "roles": ["old"], "app": {"a": 1}},
            {"grains": {"roles": ["new"], "app": {"b": 2}}},
            {"site": "north", "roles": ["new"], "app": {"a": 1, "b": 2}},
        ),
        ("ext_pillar", [{"own": 1}], {"ext_pillar": [{"block": 2}]}, [{"own": 1}, {"block": 2}]),
        ("pillar_dirs", ["/own"], {}, ["/own", run.lasting("python", "plugins", "pillar")]),
        ("user", "someone-else", {}, salt.utils.user.get_user()),
        ("cachedir", "/var/cache/own", {}, run.path("cache")),
        ("extension_modules", "/var/cache/own", {}, run.path("extmods")),
    ],
)
def test_the_block_is_laid_over_the_guest(load, option, guest, block, wanted):
    assert load({option: guest}, block)[option] == wanted


def test_the_block_wins_over_minion_d_and_the_calls_options_over_the_block(load, write):
    write({"etc/minion.d/site.conf": "{state_top: site.sls, renderer: yaml, failhard: true}"})
    opts = load({}, {"replace": {"state_top": "block.sls", "renderer": "json"}}, more={"renderer": "py"})
    assert (opts["failhard"], opts["state_top"], opts["renderer"]) == (True, "block.sls", "py")


def test_the_blocks_grains_are_added_again_after_salt_has_read_its_files(load):
    opts = load({}, {"grains": {"role": "block"}})
    opts["grains"] = {"role": "file", "site": "north"}
    salt.loader.grain_funcs(opts)
    assert opts["grains"] == {"role": "block", "site": "north"}


def test_neither_an_id_nor_results_are_saved(load, tmp_path):
    assert load({})["id"] == "host-name"
    assert list(tmp_path.rglob("minion_id")) == []
    assert os.readlink(run.path("cache", "sls.p")) == os.readlink(run.path("cache", "highstate.cache.p")) == os.devnull
    assert os.stat(run.path("cache")).st_mode & 0o777 == 0o700


BEGIN = '{"kind": "begin", "id": "first"}\n'


@pytest.mark.parametrize(
    "journal, guest, wanted",
    [
        pytest.param(BEGIN + "\n", {}, "first", id="a new host name does not count in the next pass"),
        pytest.param(BEGIN + "\n", {"id": "configured"}, "configured", id="a configured id does"),
        pytest.param(BEGIN, {"id": "configured"}, "first", id="but not after a reboot within a pass"),
    ],
)
def test_the_minion_keeps_its_id(load, write, settings, tmp_path, journal, guest, wanted):
    write({"journal": journal})
    settings(journal_file=str(tmp_path / "journal"))
    assert load(guest)["id"] == wanted


@pytest.mark.parametrize(
    "highstate, guest, wanted",
    [
        (False, {}, ["block.py", "synced.py"]),
        # Plain Salt's highstate removes the modules that no root has.
        (True, {}, ["block.py"]),
        (True, {"clean_dynamic_modules": False}, ["block.py", "synced.py"]),
        (True, {"extension_modules": "/var/cache/salt/minion/extmods"}, ["block.py", "synced.py"]),
        # saltutil.sync_all has to choose among the block's modules.
        (False, {"extmod_blacklist": {"modules": ["block"]}}, ["synced.py"]),
    ],
)
def test_custom_modules_are_there_from_the_start(load, write, settings, tmp_path, highstate, guest, wanted):
    write({"salt/_modules/block.py": "", "root/var/cache/salt/minion/extmods/modules/synced.py": ""})
    settings(highstate=highstate, environments=[{"name": "base", "roots": [str(tmp_path / "salt")]}])
    load({"cachedir": "/var/cache/salt/minion", **guest})
    assert sorted(os.listdir(run.path("extmods", "modules"))) == wanted


def test_modules_are_copied_again_only_for_an_environment_that_has_others(load, write, settings, tmp_path):
    write({"base/_modules/a.py": "base", "dev/_modules/a.py": "dev"})
    settings(environments=[{"name": name, "roots": [str(tmp_path / name)]} for name in ("base", "dev")])
    load({})
    assert not config.use_modules_of(["base"])
    assert config.use_modules_of(["dev"])
    assert pathlib.Path(run.path("extmods", "modules", "a.py")).read_text() == "dev"
