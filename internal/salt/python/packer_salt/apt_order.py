"""Finds packages for which it matters in which order they are installed, by reading their files and scripts.

In one transaction, dpkg unpacks all packages first, and then runs their scripts in an order of its own.
"""

import io
import os
import re
import tarfile
from typing import Callable, Dict, List, Set

from packer_salt import apt
from packer_salt.apt_shares import Doubt

_SCRIPTS = ("preinst", "postinst", "config")
# Each takes the next free id.
_MAKES_ACCOUNTS = {"adduser", "addgroup", "useradd", "groupadd", "systemd-sysusers", "sysuser-helper"}
# These change how later packages are chosen or set up.
_STEERS_INSTALLS = ("/etc/apt/", "/etc/dpkg/", "/sbin/policy-rc.d", "debconf-set-selections")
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
        self.signs = {name, *self.files, *_new_folders(self.files)}
        self.signs.update(os.path.basename(path) for path in self.files if path.startswith(("/bin/", "/sbin/")))

        code = "\n".join(control.get(script, "") for script in _SCRIPTS)
        code = re.sub(r"^\s*#.*", "", code, flags=re.MULTILINE).replace("\\\n", " ")
        self.words = {_without_usr(word).rstrip("/") for word in re.findall(r"[\w/.+-]+", code)}
        self.makes_accounts = any(os.path.basename(word) in _MAKES_ACCOUNTS for word in self.words)
        self.steers_installs = any((word + "/").startswith(_STEERS_INSTALLS) for word in self.words | self.files)
        self.shared_questions = set(re.findall(r"^Template: (shared/\S+)", control.get("templates", ""), re.MULTILINE))
        self.links: Set[str] = set()
        if "update-alternatives" in code:
            for link in re.findall(r"--install\s+\S+\s+(\S+)", code):
                self.links.add(link if re.fullmatch(r"[\w.+-]+", link) else _ANY_LINK)


def _new_folders(files: Set[str]) -> Set[str]:
    found = set()
    for folder in {os.path.dirname(path) for path in files}:
        while folder not in found and not os.path.exists(folder):
            found.add(folder)
            folder = os.path.dirname(folder)
    return found


def check(share: List[Deb], earlier: List[Deb], required_by: Callable[[str], Set[str]]) -> None:
    """Raise Doubt unless a state's packages can be installed at once with those of the earlier states."""
    for at, deb in enumerate(share):
        if deb.steers_installs:
            raise Doubt(f"{deb.name} may change how packages are installed")
        for other in earlier + share[:at]:
            contested = _contested(deb, other)
            if contested:
                raise Doubt(f"{other.name} and {deb.name} both {contested}")
        for other in earlier:
            for one, named in ((deb, other), (other, deb)):
                if not one.words.isdisjoint(named.signs) and named.name not in required_by(one.name):
                    raise Doubt(f"a script of {one.name} mentions {min(one.words & named.signs)}, of {named.name}")


def _contested(one: Deb, other: Deb) -> str:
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
