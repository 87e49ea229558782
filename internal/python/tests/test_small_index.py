"""The host's apt judges the small index, in a root of its own. It only simulates."""

import gzip
import logging
import os
import random
import re
import subprocess
import sys

import pytest
import random_repository

from packer_salt.packages import apt
from packer_salt.packages.small_index import SmallIndex

USUAL = {"Version": "1", "Architecture": "all", "Filename": "./x.deb", "Size": "1"}


class Root:
    def __init__(self, folder):
        self.folder = folder
        self.index = SmallIndex(str(folder / "work"))
        self.env = dict(os.environ, APT_CONFIG=str(folder / "apt.conf"), LC_ALL="C")
        self.write("apt.conf", f'Dir "{folder}"; Dir::State::status "{folder}/status"; APT::Architecture "amd64";')
        self.write("etc/apt/apt.conf.d/caches", 'Dir::Cache::pkgcache ""; Dir::Cache::srcpkgcache "";')
        self.write("etc/apt/sources.list", "deb [trusted=yes] file:/one ./\ndeb [trusted=yes] file:/two ./\n")
        self.write("etc/apt/preferences.d/pins", "")
        self.have()

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())

    def offer(self, *versions, source="one"):
        self.write(f"var/lib/apt/lists/_{source}_._Packages", self.text(versions))

    def have(self, *versions):
        self.write("status", self.text({"Status": "install ok installed", **fields} for fields in versions))

    def text(self, versions):
        return random_repository.stanzas({**fields, **USUAL, **fields} for fields in versions)

    def is_small(self, line):
        """Return whether the command gets a small index. If so, apt has to answer as with the whole one."""
        command = apt.Command(line.split(), self.env)
        options = self.index.options_for(command)
        if options:
            assert self.answer(command.with_options(options)) == self.answer(command.words), line
        return bool(options)

    def answer(self, words):
        simulate = ["--simulate"] if words[0] == "apt-get" else []
        done = subprocess.run([*words, *simulate], env=self.env, capture_output=True, text=True)
        return done.returncode, done.stdout

    def small_index(self):
        text = "".join(path.read_text() for path in sorted(self.folder.glob("work/lists/*_Packages")))
        return re.findall(r"(?im)^package: *(\S+)", text)


@pytest.fixture
def root(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    yield Root(tmp_path)
    assert not [record.exc_info for record in caplog.get_records("call") if record.exc_info]


def package(name, **fields):
    return {"Package": name, **fields}


def test_the_index_has_what_can_be_reached_in_the_order_of_the_lists(root):
    root.offer(
        package("far", Depends="wanted"),
        package("second"),
        package("wanted", Depends="first | second (>= 1),\n virtual:any", Recommends="nice", Suggests="far"),
        package("first"),
        {"Description": "The name need not come first", "package": "provider", "PROVIDES": "x,\n virtual (= 1)"},
        package("old", Version="2", **{"Pre-Depends": "new"}),
        package("new"),
    )
    root.write(
        "var/lib/apt/lists/_two_._Packages.gz", gzip.compress(b"\n" + root.text([package("nice")]).encode()[:-2])
    )
    root.have(package("old"))
    assert root.is_small("apt-cache -q policy wanted")
    assert root.small_index() == ["second", "wanted", "first", "provider", "old", "new", "nice"]


def test_the_index_follows_the_lists_and_their_release_files(root):
    root.offer(package("tool"))
    assert root.is_small("apt-get install tool")
    root.offer(package("tool", Version="2"))
    root.offer(package("tool", Version="3"), source="two")
    root.write("var/lib/apt/lists/_two_._Release", "Suite: backports\nNotAutomatic: yes\nDate: 1 Jan 2020 0:0:0 UTC\n")
    assert root.is_small("apt-get install tool")
    assert root.is_small("apt-get -q -y -t backports install tool")
    assert root.is_small("apt-cache -q policy tool -o APT::Default-Release=backports")


@pytest.mark.parametrize(
    "line, reason",
    [
        ("apt-get -q -y -o DPkg::Options::=--force-confold --no-install-recommends install tool=1 g++", None),
        ("apt-get install --reinstall old", None),
        ("apt-get install names-its-provider", None),
        ("apt-get install chooser", "choose a provider of virtual"),
        ("apt-get install too-new-provider", "choose a provider of virtual"),
        ("apt-get install rival", "remove a package"),
        ("apt-get install needs-resolver", "conflict to resolve"),
        ("apt-get install excludes-virtual", "several providers of shared"),
        ("apt-get install needs-foreign", "another architecture"),
        ("apt-get install missing", "Unable to locate package missing"),
        ("apt-get install tool=2", "Version '2' for 'tool' was not found"),
        ("apt-get install tool too.", "no version of too. to install"),
        ("apt-get install tool+", "no version of tool+"),
        ("apt-cache policy tool virtual", "no version of virtual"),
        ("apt-get install too*", "does more than"),
        ("apt-get install tool:i386", "does more than"),
        ("apt-get install /tmp/tool.deb", "does more than"),
        ("apt-get --install-suggests install tool", "does more than"),
        ("apt-get -o APT::Solver=3.0 install tool", "does more than"),
        ("apt-get install -y", "does more than"),
        ("apt-get -q -y dist-upgrade", "does more than"),
        ("apt-get remove old", "does more than"),
        ("apt-cache show tool", "does more than"),
    ],
)
def test_which_requests_get_the_whole_index(root, caplog, line, reason):
    sharers = [package(name, Provides="shared") for name in ("left", "right")]
    root.write("etc/apt/apt.conf.d/foreign", 'APT::Architectures { "amd64"; "i386"; };')
    root.have(package("old"), package("picky", Depends="left (= 1) | tool"), *sharers)
    root.offer(
        *(package(name) for name in ("tool", "g++", "old")),
        *(package(name, Provides="virtual") for name in ("one", "two")),
        *(package(name, Version="2") for name in ("left", "right")),
        package("chooser", Depends="virtual"),
        package("names-its-provider", Depends="one | virtual"),
        package("too-new-provider", Depends="one (>= 2) | virtual"),
        package("rival", Conflicts="old"),
        package("needs-resolver", Conflicts="lonely"),
        package("excludes-virtual", Breaks="shared", Depends="tool"),
        package("needs-foreign", Depends="foreign"),
        package("foreign", Architecture="i386", **{"Multi-Arch": "foreign"}),
    )
    if "needs-resolver" in line:
        root.have(package("lonely"), package("friend", Depends="lonely"))
    assert root.is_small(line) == (reason is None)
    assert (reason or "small index") in caplog.text


def test_a_package_out_of_reach_can_decide_between_providers(root):
    reachable = [package("chooser", Depends="virtual"), *(package(name, Provides="virtual") for name in ("a", "b"))]
    answers = set()
    for far in ([], [package("far", Suggests="b")]):
        root.offer(*far, *reachable)
        answers.add(root.answer(["apt-get", "install", "chooser"]))
        assert not root.is_small("apt-get install chooser")
    assert len(answers) == 2


@pytest.mark.parametrize(
    "name, text, reason",
    [
        ("etc/apt/apt.conf.d/more", 'APT::Install-Suggests "yes";', "Install-Suggests"),
        ("etc/apt/apt.conf.d/more", 'Binary::apt-get::APT::Install-Suggests "1";', "Install-Suggests"),
        ("etc/apt/apt.conf.d/more", 'APT::Planner "other";', "Planner"),
        ("etc/apt/apt.conf.d/more", 'APT::Solver "other";', "failed in a trial"),
        ("etc/apt/sources.list", "", "Unable to locate package tool"),
        ("var/lib/apt/lists/_two_._Packages", "Package: a\r\n\r\nPackage: b\r\n", "DOS"),
        ("var/lib/apt/lists/_two_._Packages", "Package: a\n\n<html>\n", "without a name"),
        ("var/lib/apt/lists/_two_._Packages.new", "", "unclear"),
    ],
)
def test_a_change_between_two_commands_is_noticed(root, caplog, name, text, reason):
    root.offer(package("tool"))
    assert root.index.options_for(apt.Command(["apt-get", "install", "tool"], root.env))
    root.write(name, text)
    assert not root.is_small("apt-get install tool")
    assert reason in caplog.text


def test_copies_are_removed_if_the_index_cannot_be_written(tmp_path, monkeypatch):
    def fill_disk(index, command):
        (tmp_path / "copies" / "half").mkdir(parents=True)
        raise OSError("No space left on device")

    monkeypatch.setattr(SmallIndex, "_prepare", fill_disk)
    assert SmallIndex(str(tmp_path / "copies")).options_for(apt.Command(["apt-get", "install", "a"], {})) == []
    assert not (tmp_path / "copies").exists()


def test_the_trial_runs_no_hooks(root):
    root.offer(package("tool"))
    hooks = (
        "APT::Install::Pre-Invoke",
        "APT::Install::Post-Invoke-Success",
        "AptCli::Hooks::Install",
        "DPkg::Pre-Invoke",
    )
    root.write("etc/apt/apt.conf.d/hooks", "".join(f'{hook} {{ "touch {root.folder}/ran"; }};' for hook in hooks))
    assert root.index.options_for(apt.Command(["apt-get", "install", "tool"], root.env))
    assert not (root.folder / "ran").exists()


def test_no_index_is_made_while_another_program_has_the_lock(root, caplog):
    root.offer(package("tool"))
    hold = "import os, sys; os.lockf(os.open(sys.argv[1], os.O_CREAT | os.O_RDWR), os.F_LOCK, 0); print(); input()"
    command = [sys.executable, "-u", "-c", hold, root.folder / "lock-frontend"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        assert not root.is_small("apt-get install tool")
        other.communicate(b"\n")
    assert root.is_small("apt-get install tool")


def test_apt_plans_the_same_on_random_repositories(root):
    small = []
    for seed in range(int(os.environ.get("REPOSITORIES", 4))):
        print("seed", seed)
        rng = random.Random(seed)
        versions, installed = random_repository.packages(rng, "p"), {"dpkg": package("dpkg")}
        root.offer(*versions[:25])
        root.offer(*versions[25:], source="two")
        root.write("etc/apt/preferences.d/pins", random_repository.pin(rng, "p"))
        names = random_repository.package_names("p")
        for wanted in [f"{rng.choice(names[-4:])}=1", *rng.sample(names, 5)]:
            root.have(*installed.values())
            line = f"apt-get {rng.choice(['', '', '--no-install-recommends'])} install {wanted}"
            small.append(root.is_small(line))
            assert not any("far" in name for name in root.small_index())
            plan = root.answer(line.split())[1]
            for name in re.findall(r"(?m)^Remv (\S+)", plan):
                del installed[name]
            for new in re.findall(r"(?m)^Conf (\S+) \((\S+)", plan):
                fields = next(one for one in versions if (one["Package"], one["Version"]) == new)
                installed[new[0]] = dict(fields, Status=rng.choice(["install"] * 9 + ["hold"]) + " ok installed")
    print(f"{sum(small)} of {len(small)} requests got a small index")
    assert len(small) / 4 < sum(small) < len(small)
