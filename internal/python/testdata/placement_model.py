"""Runs random histories of blocks, edits and interruptions against a simple model.

The model is the set of file contents that the guest or its users have written. Placing and cleaning must lose none.
After a reboot that wipes files, the guest must be as it was before, or the run must be refused.
The first argument is a run's private folder, with the package in it, and the second a scratch folder.
"""

import builtins
import collections
import contextlib
import itertools
import json
import os
import random
import re
import shutil
import sys
from pathlib import Path
from unittest import mock

WORK, GUEST = Path(sys.argv[1]), Path(sys.argv[2])
LASTING = WORK / "lasting"
sys.path.insert(0, str(LASTING / "python"))

import salt.utils.yaml  # noqa: E402

from packer_salt import run  # noqa: E402
from packer_salt.placing import placement  # noqa: E402
from packer_salt.placing.config_files import ConfigFile  # noqa: E402

# Few names, so that they collide: as file and folder, and as x.sls and x/init.sls.
NAMES = ["top.sls", "a", "a.sls", "a/init.sls", "a/b", "a/b/c", "a/b/init.sls", "a/b.sls", "pillar/top.sls", "é\n*"]
ACTIONS = ["write", "write", "append", "extract", "move", "link", "relative link", "delete", "save a grain"]
# Our files, records and links start like this.
OURS = re.compile(r'ours|\{"files"|link to (?!\./|/)')
CONFIG = GUEST / "etc"
serial = itertools.count()
messages = []
outcomes = collections.Counter()


class Killed(BaseException):
    pass


@contextlib.contextmanager
def killed_after(steps):
    """Simulate a kill: after this many calls that touch the disk, every further one raises Killed."""
    left = [steps]

    def counting(function):
        def call(*args, **kwargs):
            left[0] -= 1
            if left[0] < 0:
                raise Killed
            return function(*args, **kwargs)

        return call

    with contextlib.ExitStack() as stack:
        for module, names in ((os, "rename replace remove unlink rmdir mkdir"), (builtins, "open")):
            for name in names.split():
                stack.enter_context(mock.patch.object(module, name, counting(getattr(module, name))))
        stack.enter_context(contextlib.suppress(Killed))
        yield


def describe_link(path):
    return "link to " + os.readlink(path).replace("\n", " ")


def snapshot():
    """Return the content of each file in the guest, and the target of each link."""
    found = {}
    for folder, folders, files in os.walk(GUEST):
        for path in (Path(folder, name) for name in folders + files):
            if path.is_symlink():
                found[path] = describe_link(path)
            elif path.is_file():
                found[path] = path.read_text()
    return found


def facts(contents):
    """Return the set of all lines. Salt rewrites the grains file, so whole contents cannot be compared."""
    return {line for content in contents for line in content.splitlines()}


def write(path, content):
    """Write a file, unless something stands in its way."""
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
        return True


class History:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.steps = []
        self.dots = itertools.count(1)
        self.theirs = set()
        shutil.rmtree(GUEST, ignore_errors=True)
        CONFIG.mkdir(parents=True)
        self.roots = {"states": GUEST / "salt", "pillar": GUEST / self.random.choice(["pillar", "salt/pillar"])}

    def some_path(self):
        if self.random.random() < 0.25:
            return CONFIG / self.random.choice(["minion", "grains"])
        return self.random.choice(list(self.roots.values())) / self.random.choice(NAMES)

    def edit(self):
        """Do what a state or a shell provisioner might."""
        path, source, line = self.some_path(), self.some_path(), f"theirs{next(serial)}: 1\n"
        action = self.random.choice(ACTIONS)
        self.steps.append(f"{action} {path}")
        # The roots are folders.
        if path in self.roots.values():
            return
        with contextlib.suppress(OSError, salt.utils.yaml.YAMLError):
            if action == "write":
                write(path, line)
            elif action == "append":
                write(path, path.read_text() + line)
            elif action == "extract" and write(path, line):
                os.utime(path, (1e9, 1e9))
            elif action == "move" and source.is_file() and source.parent != CONFIG:
                source.replace(path)
            elif action == "link":
                # What stood there is moved out of the tree, and the link leads to it.
                outside = GUEST / f"outside{next(serial)}"
                path.rename(outside)
                path.symlink_to(outside)
            elif action == "relative link" and path.parent != CONFIG:
                # It may replace a link of ours, and is told from those by the dots at its start.
                path.unlink(missing_ok=True)
                path.symlink_to("./" * next(self.dots) + self.random.choice(NAMES))
            elif action == "delete":
                path.unlink()
            elif action == "save a grain":
                grains = salt.utils.yaml.safe_load((CONFIG / "grains").read_text() + line)
                with self.saving_grains():
                    write(CONFIG / "grains", salt.utils.yaml.safe_dump(grains, default_flow_style=False))
        self.theirs = {fact for fact in facts(snapshot().values()) if not OURS.match(fact)}

    def saving_grains(self):
        upload = LASTING / "config" / "grains"
        return ConfigFile(str(CONFIG), str(upload)).saving_grains() if upload.exists() else contextlib.nullcontext()

    def upload(self):
        """Unpack a random block's files, and return their contents by their paths in the guest."""
        wanted = {}
        for kind, root in self.roots.items():
            if self.random.random() < 0.25 or not self.can_make(root):
                continue
            (WORK / kind).mkdir()
            for name in self.random.sample(NAMES, self.random.randint(1, 6)):
                content = f"ours{next(serial)}: 1\n"
                # A file of the guest's stays the guest's, even if the upload has the same.
                if self.random.random() < 0.2 and (root / name).is_file():
                    content = (root / name).read_text()
                if write(WORK / kind / name, content):
                    wanted[root / name] = content
            self.add_links(WORK / kind, root, wanted)
        for name in ("minion", "grains"):
            if self.random.random() < 0.4:
                wanted[CONFIG / name] = f"ours{next(serial)}: 1\n"
                write(LASTING / "config" / name, wanted[CONFIG / name])
        return wanted

    def add_links(self, upload, root, wanted):
        """Add relative links to files, folders and other links. As on the host, none makes a loop."""
        for name in self.random.sample(NAMES, self.random.randint(0, 2)):
            link, target = upload / name, self.random.choice(sorted(upload.iterdir()))
            real_parent = link.parent.resolve() == link.parent
            if name.startswith("pillar") or not real_parent or target.resolve() in link.parents:
                continue
            # The pillar's root may replace what is in this folder.
            if target.name == "pillar":
                continue
            with contextlib.suppress(OSError):
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(os.path.relpath(target, link.parent))
                wanted[root / name] = describe_link(link)

    def can_make(self, root):
        with contextlib.suppress(OSError):
            root.mkdir(parents=True, exist_ok=True)
            return True

    def block(self, clean, edits, kill_at=None):
        for entry in [*WORK.iterdir(), *LASTING.iterdir()]:
            if entry.name not in ("lasting", "python"):
                shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
        wanted = self.upload()
        trees = {kind: str(root) if (WORK / kind).exists() else "" for kind, root in self.roots.items()}
        plain = dict(files=None, gone=False, drop_in="")
        listed = [dict(plain, kind=kind, root=root) for kind, root in trees.items() if root]
        settings = dict.fromkeys(run.Settings._fields, "")
        settings.update(trees=listed, config_dir=str(CONFIG), clean=clean, salt_ssh=dict(log_level="", host_cache=""))
        settings["may_reboot"] = kill_at is None and edits > 0
        write(LASTING / "conf/options.yaml", "replace: {}")
        write(LASTING / "conf/run.json", json.dumps(settings))
        run.settings.cache_clear()
        self.steps.append(f"block, clean={clean}, killed at {kill_at}: {[str(path) for path in wanted]}")

        shutil.copytree(WORK, WORK / "upload", symlinks=True, ignore=shutil.ignore_patterns("lasting"))
        if kill_at is not None and self.random.random() < 0.6:
            with killed_after(kill_at):
                placement.place()
        else:
            placement.place()
            self.check_placed(wanted, trees)
            for _ in range(edits):
                self.edit()
            if settings["may_reboot"]:
                self.reboot([kind for kind, root in trees.items() if root], wanted)
        self.check_nothing_lost()
        if kill_at is not None:
            with killed_after(self.random.randrange(25)):
                placement.tidy()
            self.check_nothing_lost()
            # After a reboot, nobody tidies up.
            if self.random.random() < 0.3:
                return
        assert placement.tidy(), messages[-3:]
        self.check_nothing_lost()

    def reboot(self, kinds, wanted):
        """Wipe some of the trees and configuration files, and go on as the guest's script does."""
        self.check_nothing_lost()
        assert placement.tidy(final=False, before_reboot=True), messages[-3:]
        os.remove(placement.THIS_BOOT)
        roots = [self.roots[kind] for kind in kinds]
        before = snapshot()
        candidates = [
            path
            for path in before
            if ".packer-placed-" not in str(path) and (path in wanted or not set(roots).isdisjoint(path.parents))
        ]
        wiped = self.random.sample(candidates, min(len(candidates), self.random.choice([0, 1, 2, 99])))
        self.steps.append(f"reboot, which wipes {[str(path) for path in wiped]}")
        for path in wiped:
            path.unlink()
            with contextlib.suppress(OSError):
                path.parent.rmdir()
        for kind, root in zip(kinds, roots):
            if self.random.random() < 0.5:
                (root / f".packer-placed-{kind}.v2").unlink(missing_ok=True)
            root.mkdir(parents=True, exist_ok=True)
            shutil.copytree(WORK / "upload" / kind, WORK / kind, symlinks=True)
        try:
            placement.place()
        except run.Refusal:
            assert any(before[path] != wanted.get(path) for path in wiped), "refused"
            self.theirs &= facts(snapshot().values())
            outcomes["refused"] += 1
        else:
            assert snapshot() == before, f"the reboot changed {snapshot().items() ^ before.items()}"
            outcomes["restored"] += bool(wiped)

    def check_placed(self, wanted, trees):
        for path, content in wanted.items():
            # The pillar wins where its root lies in the state tree.
            if not (trees["pillar"] and self.roots["pillar"] in path.parents):
                assert path.exists(), f"{path} leads nowhere"
                is_link = content.startswith("link to ")
                got = describe_link(path) if is_link else path.read_text()
                assert got == content, f"{path} was not placed"
            if path.name == "init.sls" and path.is_file() and path.parent.with_suffix(".sls") not in wanted:
                assert not os.path.lexists(path.parent.with_suffix(".sls")), f"{path} is hidden"

    def check_nothing_lost(self):
        lost = self.theirs - facts(snapshot().values())
        assert not lost, f"lost: {lost}"

    def play(self):
        for _ in range(self.random.randint(0, 8)):
            self.edit()
        # With no edit in between, blocks that end with `clean` leave the guest as it was.
        before = snapshot()
        self.block(clean=True, edits=0)
        assert snapshot() == before, f"clean left {snapshot().items() ^ before.items()}"

        for _ in range(self.random.randint(2, 6)):
            kill_at = self.random.randrange(60) if self.random.random() < 0.4 else None
            self.block(self.random.random() < 0.4, self.random.randint(0, 3), kill_at)
            for _ in range(self.random.randint(0, 3)):
                self.edit()


run.channel = lambda: mock.Mock(send=lambda kind, text: messages.append(text))
for seed in range(int(os.environ.get("HISTORIES", 300))):
    history = History(seed)
    try:
        history.play()
    except BaseException:
        print(f"History {seed}:", *history.steps, sep="\n  ")
        raise
assert outcomes["restored"] and outcomes["refused"], f"the reboots have tested too little: {outcomes}"
