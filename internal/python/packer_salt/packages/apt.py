"""Runs apt and dpkg for fast_packages, and reads what they print. Salt itself does the installing."""

import logging
import os
import re
import shlex
import subprocess
import urllib.parse
from typing import Dict, Iterable, List, NamedTuple, Optional, Set

log = logging.getLogger(__name__)


class CommandError(Exception):
    pass


class Relation(NamedTuple):
    """One alternative of a dependency, or one item of Provides. Without a version, the last two are empty."""

    name: str
    operator: str
    version: str


# Any one of the alternatives satisfies it.
Dependency = List[Relation]


class Package:
    def __init__(self, paragraph: str) -> None:
        # A field may go on in indented lines, and its name may be in any case.
        fields = re.findall(r"^([^\s:]+):(.*(?:\n[ \t].*)*)", paragraph, re.MULTILINE)
        self.fields: Dict[str, str] = {name.title(): " ".join(value.split()) for name, value in fields}
        self.name, self.version = self.fields["Package"], self.fields.get("Version", "")

    def relations(self, *fields: str) -> List[Dependency]:
        items = [item for field in fields for item in self.fields.get(field, "").split(",") if item.strip()]
        return [[_relation(text) for text in item.split("|")] for item in items]


class Settings(NamedTuple):
    architecture: str
    # The folder for downloaded packages.
    archives: str
    # Whether apt leaves them there once they are installed.
    keeps_downloads: bool
    # The fields whose packages apt installs along with a package.
    followed: List[str]


def _relation(text: str) -> Relation:
    name, operator, version = re.findall(r"([^\s(]+)\s*(?:\(\s*([<=>]+)\s*([^\s)]+)\s*\))?", text)[0]
    return Relation(re.sub(":any$", "", name), operator, version)


def output(*command: str) -> bytes:
    log.debug("fast_packages runs %s", " ".join(command))
    done = subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=dict(os.environ, LC_ALL="C"),
    )
    if done.returncode:
        raise CommandError(f"{command[0]} failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def _text(*command: str) -> str:
    return output(*command).decode(errors="replace")


def _packages(text: str) -> List[Package]:
    return [Package(paragraph) for paragraph in text.split("\n\n") if paragraph.strip()]


def settings(options: List[str]) -> Settings:
    """Return apt-get's settings, given its options."""
    keys = {
        "architecture": "APT::Architecture",
        "archives": "Dir::Cache::Archives/d",
        "keep": "APT::Keep-Downloaded-Packages/b",
        "Recommends": "APT::Install-Recommends/b",
        "Suggests": "APT::Install-Suggests/b",
    }
    # What is set for apt-get alone comes later, and wins.
    pairs = [word for scope in ("", "Binary::apt-get::") for name, key in keys.items() for word in (name, scope + key)]
    values = dict(word.split("=", 1) for word in shlex.split(_text("apt-config", *options, "shell", *pairs)))
    optional = [field for field in ("Recommends", "Suggests") if values.get(field) == "true"]
    keeps_downloads = values.get("keep") != "false"
    return Settings(values["architecture"], values["archives"], keeps_downloads, ["Pre-Depends", "Depends", *optional])


def known_to_dpkg() -> List[Package]:
    fields = ("Package", "Version", "Architecture", "Multi-Arch", "Status", "Provides")
    layout = "".join(f"{field}: ${{{field}}}\n" for field in fields)
    return _packages(_text("dpkg-query", "--show", "--showformat", layout + "\n"))


class Preview(NamedTuple):
    # The versions of the packages that would be new.
    new: Dict[str, str]
    # This is false if any other package would be upgraded, downgraded or removed.
    only_adds: bool
    # The paths of the packages that are in a local repository. apt does not copy those.
    local_files: Dict[str, str]


def preview(names: Iterable[str], options: List[str]) -> Optional[Preview]:
    """Return what installing the packages would do, or None if apt would refuse."""
    # --simulate would take several times as long.
    listing = ["-y", "--print-uris", "--verbose-versions", "-o", "quiet=1", "-o", "APT::Get::HideAutoRemove=1"]
    try:
        text = _text("apt-get", *listing, *options, "install", *names)
    except CommandError as error:
        log.debug("fast_packages: %s", error)
        return None
    section = "".join(re.findall(r"^The following NEW packages will be installed:\n((?: .*\n)+)", text, re.MULTILINE))
    new = dict(re.findall(r"^ +([^\s:]+) \((\S+)\)$", section, re.MULTILINE))
    only_adds = f"\n0 upgraded, {len(new)} newly installed, 0 to remove " in text
    local = re.findall(r"^'file:(\S+)' ([^\s_]+)_", text, re.MULTILINE)
    return Preview(new, only_adds, {name: urllib.parse.unquote(path) for path, name in local})


def describe(versions: Dict[str, str]) -> List[Package]:
    return _packages(_text("apt-cache", "show", *(f"{name}={version}" for name, version in versions.items())))


def offers(names: Set[str]) -> Dict[str, List[str]]:
    """Return for each name the packages that have it or provide it, in any version. One that has it comes first."""
    found = {}
    text = _text("apt-cache", "showpkg", *sorted(names)) if names else ""
    for section in re.split("^Package: ", text, flags=re.MULTILINE)[1:]:
        name = section.split("\n", 1)[0]
        real = [name] if re.search(r"^Versions: *\n\S", section, re.MULTILINE) else []
        providers = re.findall(r"^\S+", section.partition("\nReverse Provides:")[2], re.MULTILINE)
        found[name] = real + sorted(set(providers) - {name})
    return found


def download(packages: List[Package], options: List[str]) -> None:
    exactly = [f"{package.name}={package.version}" for package in packages]
    output("apt-get", "-q", "-y", "--download-only", *options, "install", *exactly)


def mark_automatic(names: List[str]) -> None:
    if names:
        output("apt-mark", "auto", *names)


def remove_unfinished(names: Set[str]) -> None:
    """Remove those of the packages that a failed install has left half-way, so that apt can go on.

    They are not purged, which would also delete files that were there before.
    """
    half_way = ("half-installed", "unpacked", "half-configured")
    unfinished = names & {package.name for package in known_to_dpkg() if package.fields["Status"].endswith(half_way)}
    removal = ["dpkg", "--remove", "--force-depends", "--force-remove-reinstreq", *sorted(unfinished)]
    for command in [removal, ["dpkg", "--triggers-only", "--pending"]] if unfinished else []:
        try:
            output(*command)
        except CommandError as error:
            log.warning("fast_packages: after the joint install, %s", error)
