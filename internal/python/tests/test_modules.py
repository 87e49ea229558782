import importlib
import os
import sys

import pytest

from packer_salt import modules


@pytest.fixture
def roots(write, tmp_path):
    names = ["first/_modules/a.py", "second/_modules/a.py", "dev/_modules/a.py", "second/_utils/lib/b.py"]
    write(dict.fromkeys([*names, "first/_modules/__pycache__/a.pyc", "first/web/init.sls"], ""))
    base = [str(tmp_path / name) for name in ("first", "absent", "second")]
    return {"base": base, "dev": [str(tmp_path / "dev")]}


@pytest.mark.parametrize(
    "environments, winner", [(["base"], "first"), (["base", "dev"], "dev"), (["dev", "base"], "first"), ([], "first")]
)
def test_the_first_root_and_the_last_environment_win(roots, tmp_path, environments, winner):
    assert modules.sources(roots, environments) == {
        "modules/a.py": str(tmp_path / winner / "_modules/a.py"),
        "utils/lib/b.py": str(tmp_path / "second/_utils/lib/b.py"),
    }


def test_modules_depend_on_the_environment_only_if_one_has_others(roots):
    assert modules.depend_on_environment(roots)
    assert not modules.depend_on_environment(dict(roots, dev=roots["base"]))


@pytest.mark.parametrize(
    "top, environments",
    [({"dev": [], "base": []}, ["dev", "base"]), ({"dev": []}, ["base", "dev"]), ({}, []), (["an error"], [])],
)
def test_the_top_file_chooses_the_environments(top, environments):
    assert modules.environments_of(top) == environments


def test_installing_replaces_the_files_and_what_python_has_imported(write, tmp_path):
    write({"target/modules/stale.py": "", "target/utils/own_util.py": "AGE = 'old'", "new.py": "AGE = 'newer'"})
    sys.path.append(str(tmp_path / "target/utils"))
    assert importlib.import_module("own_util").AGE == "old"
    modules.install({"utils/own_util.py": str(tmp_path / "new.py")}, str(tmp_path / "target"))
    assert os.listdir(tmp_path / "target") == ["utils"]
    assert importlib.import_module("own_util").AGE == "newer"
