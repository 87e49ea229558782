"""Finds packages for which it matters in which order they are installed, by reading their files and scripts.

In one transaction, dpkg unpacks all packages first, and then runs their scripts in an order of its own.
"""

import io
import os
import re
import tarfile
from typing import Callable, Dict, List, Set

from packer_salt.packages import apt
from packer_salt.packages.apt_shares import CannotJoin

# Each of these gives a new user or group the next free id.
_MAKES_ACCOUNTS = {"adduser", "addgroup", "useradd", "groupadd", "systemd-sysusers", "sysuser-helper"}
# These change how later packages are chosen or set up.
_CONFIGURES_INSTALLS = ("/etc/apt/", "/etc/dpkg/", "/sbin/policy-rc.d", "debconf-set-selections")
# This stands for a link of update-alternatives whose name a script works out as it runs.
_ANY_LINK = "*"


def _without_usr(path: str) -> str:
    """/bin, /sbin and /lib are links into /usr."""
    return re.sub(r"^/usr(?=/(s?bin|lib)/)", "", path)


def _archive(path: str, part: str) -> tarfile.TarFile:
    return tarfile.open(fileobj=io.BytesIO(apt.output("dpkg-deb", part, path)), mode="r:")


def _control_files(path: str) -> Dict[str, str]:
    archive = _archive(path, "--ctrl-tarfile")
    files = {os.path.basename(member.name): archive.extractfile(member) for member in archive}
    return {name: file.read().decode(errors="replace") for name, file in files.items() if file}


class Deb:
    """What a package's file tells of its effects on other packages."""

    def __init__(self, name: str, path: str) -> None:
        self.name = name
        control = _control_files(path)
        if "md5sums" in control:
            paths = re.findall(r"^\w+ +(?:\./)?(.+)", control["md5sums"], re.MULTILINE)
            paths += re.findall("^/(.+)", control.get("conffiles", ""), re.MULTILINE)
        else:
            paths = [os.path.normpath(member.name) for member in _archive(path, "--fsys-tarfile") if not member.isdir()]
        self.files = {_without_usr("/" + path) for path in paths}
        # A script can tell by any of these that the package is there.
        self.traces = {name, *self.files, *_new_folders(self.files)}
        self.traces.update(os.path.basename(path) for path in self.files if path.startswith(("/bin/", "/sbin/")))

        code = _code(control, "preinst", "config", "postinst")
        self.words = _words(code)
        # These two scripts may run before the packages that this one depends on are set up.
        self.early_words = _words(_code(control, "preinst", "config"))
        self.makes_accounts = any(os.path.basename(word) in _MAKES_ACCOUNTS for word in self.words)
        # A trigger of systemd makes the accounts that these files describe.
        self.makes_accounts |= any(path.startswith("/lib/sysusers.d/") for path in self.files)
        touched = self.words | self.files
        self.configures_installs = any((path + "/").startswith(_CONFIGURES_INSTALLS) for path in touched)
        self.shared_questions = set(re.findall(r"^Template: (shared/\S+)", control.get("templates", ""), re.MULTILINE))
        self.links: Set[str] = set()
        if "update-alternatives" in code:
            for link in re.findall(r"--install\s+\S+\s+(\S+)", code):
                self.links.add(link if re.fullmatch(r"[\w.+-]+", link) else _ANY_LINK)


def _code(control: Dict[str, str], *scripts: str) -> str:
    """Return the scripts without comments, and with continued lines joined."""
    code = "\n".join(control.get(script, "") for script in scripts)
    return re.sub(r"^\s*#.*", "", code, flags=re.MULTILINE).replace("\\\n", " ")


def _words(code: str) -> Set[str]:
    return {_without_usr(word).rstrip("/") for word in re.findall(r"[\w/.+-]+", code)}


def _new_folders(files: Set[str]) -> Set[str]:
    found = set()
    for folder in {os.path.dirname(path) for path in files}:
        while folder not in found and not os.path.exists(folder):
            found.add(folder)
            folder = os.path.dirname(folder)
    return found


def check(share: List[Deb], earlier: List[Deb], required_by: Callable[[str], Set[str]]) -> None:
    """Raise CannotJoin unless a state's packages can be installed at once with those of the earlier states."""
    for at, deb in enumerate(share):
        if deb.configures_installs:
            raise CannotJoin(f"{deb.name} may change how packages are installed")
        for other in earlier + share[:at]:
            clash = _clash(deb, other)
            if clash:
                raise CannotJoin(f"{other.name} and {deb.name} both {clash}")
        for other in earlier:
            for one, named in ((deb, other), (other, deb)):
                mentioned = one.words & named.traces
                if mentioned and named.name in required_by(one.name):
                    mentioned &= one.early_words
                if mentioned:
                    raise CannotJoin(f"a script of {one.name} mentions {min(mentioned)}, of {named.name}")


def _clash(one: Deb, other: Deb) -> str:
    """Return what two packages both do, where the first or the last one wins."""
    if one.makes_accounts and other.makes_accounts:
        return "add users or groups"
    if one.links & other.links or one.links and other.links and _ANY_LINK in one.links | other.links:
        return "offer a program for the same link of update-alternatives"
    if one.shared_questions & other.shared_questions:
        return "ask the same debconf question"
    if not one.files.isdisjoint(other.files):
        return f"have the file {min(one.files & other.files)}"
    return ""
