"""Lets the host's apt and dpkg judge the plans of fast_packages, on random repositories. Nothing is installed.

    apt_model.py WORK SCRATCH

REPOSITORIES=5000 makes it try more.
"""

import os
import random
import re
import subprocess
import sys

work, scratch = sys.argv[1:]
sys.path.insert(0, os.path.join(work, "lasting", "python"))
os.chdir(scratch)
os.environ.update(APT_CONFIG=os.path.abspath("apt.conf"), DPKG_ADMINDIR=scratch, LC_ALL="C")

from packer_salt.packages import apt_plan, deb_versions, downloads  # noqa: E402

# These packages have no files or scripts. The scenarios cover those.
downloads.fetch = lambda *_: {}
apt_plan._until_order_matters = lambda shares, *_: shares

NAMES = [f"p{number:02}" for number in range(20)]


def write(path, text):
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    with open(path, "w") as file:
        file.write(text)


def repository(rng):
    """Return control paragraphs by name and version. Packages mostly depend on later ones."""

    def relation(at):
        name = rng.choice(NAMES[at + 1 :] if at + 1 < len(NAMES) and rng.random() < 0.9 else NAMES)
        odd = ["virtual1", "virtual2", "virtual1 (>= 2)", f"{name} (>= 2)", f"{name} (<< 2)", "nowhere"]
        return name if rng.random() < 0.85 else rng.choice(odd)

    def dependencies(at):
        counts = [rng.choice([1, 1, 1, 2, 3]) for _ in range(rng.choice([1, 1, 2]))]
        # Some repositories fold long fields.
        space = "\n " if at % 2 else " "
        return f",{space}".join(f" |{space}".join(relation(at) for _ in range(count)) for count in counts)

    paragraphs = {}
    for at, name in enumerate(NAMES):
        for version in rng.choice([["1"], ["2"], ["2"], ["1", "2"]]):
            chances = [
                (0.45, "Depends", dependencies(at)),
                (0.25, "Recommends", dependencies(at)),
                (0.1, "Suggests", dependencies(at)),
                (0.06, rng.choice(["Conflicts", "Breaks"]), relation(0)),
                (0.15, "Provides", rng.choice(["virtual1", "virtual2", "virtual1 (= 2)", rng.choice(NAMES)])),
            ]
            fields = "".join(f"{field}: {value}\n" for chance, field, value in chances if rng.random() < chance)
            paragraphs[name, version] = (
                f"Package: {name}\nVersion: {version}\nArchitecture: all\nMaintainer: x\nDescription: x\n{fields}"
            )
    return paragraphs


class System:
    """dpkg's status file, which follows what apt says that it would do."""

    def __init__(self, paragraphs, options):
        self.paragraphs, self.options, self.versions = paragraphs, options, {}
        self.change({})

    def change(self, changes):
        self.versions = {name: version for name, version in {**self.versions, **changes}.items() if version}
        installed = [self.paragraphs[item] + "Status: install ok installed\n\n" for item in self.versions.items()]
        write("status", "".join(installed))

    def install(self, names):
        """Return the new versions, with None for what is removed, or None if apt refuses."""
        done = subprocess.run(["apt-get", "-s", *self.options, "install", *names], capture_output=True, text=True)
        if done.returncode:
            return None
        changes = dict.fromkeys(re.findall(r"^Remv (\S+)", done.stdout, re.MULTILINE))
        changes.update(re.findall(r"^Inst (\S+) (?:\[\S+\] )?\((\S+)", done.stdout, re.MULTILINE))
        self.change(changes)
        return changes


def joined_states(seed):
    """Check the plan for one row of states, and return how many it joins."""
    rng = random.Random(seed)
    paragraphs = repository(rng)
    file_fields = f"Filename: ./x.deb\nSize: 1\nSHA256: {'0' * 64}\n\n"
    write("lists/_repository_._Packages", "".join(text + file_fields for text in paragraphs.values()))
    options = rng.choice([[], [], ["-o", "APT::Install-Recommends=0"], ["-o", "APT::Install-Suggests=1"]])
    system = System(paragraphs, options)
    system.install([f"{name}={version}" for name, version in rng.sample(sorted(paragraphs), 2)])

    absent = [name for name in NAMES if name not in system.versions]
    requests = [rng.sample(absent, 1)] + [rng.sample(NAMES, rng.choice([1, 1, 2])) for _ in range(rng.randint(1, 4))]
    shares = apt_plan.plan(requests, dict(system.versions), system.options)
    for names, share in zip(requests, shares):
        targets = [name for name in names if name not in system.versions]
        alone = apt_plan.Share(targets, system.install(targets) if targets else {})
        assert share == alone, f"seed {seed}, states {requests}: planned {share}, but by itself apt gives {alone}"
    return len(shares)


def check_versions():
    rng = random.Random(0)

    def version():
        upstream = "1" + "".join(rng.choices(["0", "1", "9", ".", "~", "+", "a", "B"], k=rng.randint(0, 3)))
        return rng.choice(["", "", "", "0:", "1:"]) + upstream + rng.choice(["", "", "-0", "-1", "-1~a", "-2-1"])

    for _ in range(150):
        first, relation, second = version(), rng.choice(["<<", "<=", "=", ">=", ">>"]), version()
        holds = subprocess.call(["dpkg", "--compare-versions", first, relation, second]) == 0
        assert deb_versions.fulfils(first, relation, second) == holds, f"{first} {relation} {second} is {holds}"


os.makedirs("archives/partial", exist_ok=True)
write("sources.list", "deb [trusted=yes] file:/repository ./\n")
write(
    "apt.conf",
    f"""Dir::Etc "{scratch}"; Dir::State "{scratch}"; Dir::State::Status "{scratch}/status"; Dir::Log "{scratch}";
    Debug::NoLocking "true"; Dir::Cache "{scratch}"; Dir::Cache::pkgcache ""; Dir::Cache::srcpkgcache "";""",
)
check_versions()
joined = [joined_states(seed) for seed in range(int(os.environ.get("REPOSITORIES", 30)))]
print(f"{sum(map(bool, joined))} of {len(joined)} rows were joined, with {sum(joined)} states")
assert sum(map(bool, joined)) > len(joined) / 4, "too few rows were joined to prove anything"
