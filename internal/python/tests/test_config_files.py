import pytest

from packer_salt.placing.config_files import ConfigFile

ASIDE = ".packer-placed-config.aside"


class ConfigFolder:
    def __init__(self, tmp_path):
        self.tmp_path, self.path, self.notes = tmp_path, tmp_path / "etc", []
        self.path.mkdir()

    def place(self, name, text, block="first"):
        upload = self.tmp_path / block / name
        upload.parent.mkdir()
        upload.write_text(text)
        file = ConfigFile(str(self.path), str(upload))
        file.place(False, self.notes.append)
        return file

    def files(self):
        paths = (path for path in self.path.rglob("*") if path.is_file())
        return {str(path.relative_to(self.path)): path.read_text() for path in paths}


@pytest.fixture
def etc(tmp_path):
    return ConfigFolder(tmp_path)


@pytest.mark.parametrize("own", [{}, {"minion": "master: own"}, {"minion": "block"}])
def test_clean_leaves_the_folder_as_it_was(etc, own):
    for name, text in own.items():
        (etc.path / name).write_text(text)
    file = etc.place("minion", "block")
    assert etc.files()["minion"] == "block"
    file.remove(etc.notes.append)
    assert etc.files() == own
    assert not (etc.path / ASIDE).exists()


def test_the_guests_file_is_set_aside_but_not_that_of_an_earlier_block(etc):
    (etc.path / "minion").write_text("master: own")
    etc.place("minion", "password: for-the-build")
    etc.place("minion", "master: final", block="second")
    files = etc.files()
    del files[".packer-placed-config.v2"]
    assert files == {"minion": "master: final", f"{ASIDE}/minion": "master: own"}
    assert etc.notes == [str(etc.path / ASIDE)]


def test_a_file_that_a_state_has_changed_stays_and_so_does_the_backup(etc):
    (etc.path / "minion").write_text("master: own")
    file = etc.place("minion", "block")
    (etc.path / "minion").write_text("master: by-state")
    file.remove(etc.notes.append)
    assert etc.files() == {"minion": "master: by-state", f"{ASIDE}/minion": "master: own"}
    assert etc.notes[1:] == [
        f"Keeping {etc.path}/minion, which the states changed",
        f"The guest's own minion is kept in {etc.path}/{ASIDE}",
    ]


def test_the_guests_file_comes_back_although_a_state_has_deleted_the_backup(etc):
    (etc.path / "minion").write_text("master: own")
    file = etc.place("minion", "block")
    (etc.path / ASIDE / "minion").unlink()
    (etc.path / ".packer-placed-config.v2").unlink()
    file.remove(etc.notes.append)
    assert etc.files() == {"minion": "master: own"}


def test_a_link_and_its_targets_mode_stay(etc, tmp_path):
    target = tmp_path / "elsewhere"
    target.write_text("master: own")
    target.chmod(0o640)
    (etc.path / "minion").symlink_to(target)
    etc.place("minion", "block")
    assert (etc.path / "minion").is_symlink()
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("block", 0o640)


@pytest.mark.parametrize("now, left", [("block", []), ("edited", ["edited"])])
def test_an_earlier_blocks_file_is_removed_unless_it_was_edited(etc, now, left):
    file = etc.place("minion", "block")
    (etc.path / "minion").write_text(now)
    file.remove_earlier()
    assert [text for name, text in etc.files().items() if name == "minion"] == left


@pytest.mark.parametrize(
    "own, saved, wanted",
    [
        ("# ours\nsite: north", "{stage: build, new: {a: 1}}", "# ours\nsite: north\nnew:\n  a: 1\n"),
        ("site: north\n", "{stage: live}", "site: north\nstage: live\n"),
        # Appending would give a key twice, or no YAML.
        ("site: north\n", "{stage: build, site: south}", "site: south\n"),
        ("{site: north}", "{stage: build, new: 1}", "new: 1\nsite: north\n"),
    ],
)
def test_clean_keeps_saved_grains_beside_the_guests_and_removes_the_blocks(etc, own, saved, wanted):
    (etc.path / "grains").write_text(own)
    file = etc.place("grains", "stage: build")
    with file.saving_grains():
        (etc.path / "grains").write_text(saved)
    file.remove(etc.notes.append)
    assert etc.files()["grains"] == wanted


def test_a_grains_file_that_a_state_has_written_stays_whole(etc):
    file = etc.place("grains", "stage: build")
    (etc.path / "grains").write_text("{stage: build, managed: 1}")
    with file.saving_grains():
        (etc.path / "grains").write_text("{stage: build, managed: 1, saved: 2}")
    file.remove(etc.notes.append)
    assert etc.files() == {"grains": "{stage: build, managed: 1, saved: 2}"}
