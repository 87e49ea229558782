"""Reads the apt commands that Salt is about to start, and asks apt questions in their environment."""

import os
import re
import shlex
import subprocess
from typing import Dict, List, NamedTuple, Optional

# These are the options that Salt's package functions pass. None makes apt look at further packages.
_OPTION = (
    r"(?:-q|-y|--force-yes|--(?:no-)?install-recommends|--only-upgrade|--allow-unauthenticated|--reinstall|-t \S+"
    r"|-o DPkg::Options::=\S+|-o APT::Default-Release=\S+)"
)
_TARGET = r"[a-z0-9][a-z0-9.+-]*(?:=[\w.+~:-]+)?"
_REQUEST = re.compile(rf"apt-(?:get|cache)(?: {_OPTION})* (install|policy)((?: {_OPTION}| {_TARGET})+)")

_SETTINGS = {
    "lists": "Dir::State::Lists/d",
    "status": "Dir::State::status/f",
    "suggests": "APT::Install-Suggests/b",
    "planner": "APT::Planner",
}


class NeedsWholeIndex(Exception):
    """A small index might change what a command does. The message completes "apt gets its whole index, as ..."."""


class Command(NamedTuple):
    # The first is apt-get or apt-cache.
    words: List[str]
    env: Dict[str, str]
    cwd: Optional[str] = None

    def with_options(self, options: List[str]) -> List[str]:
        return [self.words[0], *options, *self.words[1:]]

    def ask(self, words: List[str]) -> str:
        """Run another command in this one's environment, and return all that it prints, in English."""
        done = subprocess.run(
            words,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=dict(self.env, LC_ALL="C"),
            cwd=self.cwd,
        )
        text = done.stdout.decode(errors="replace")
        if done.returncode:
            reason = "; ".join(re.findall(r"^E: (.*)", text, re.MULTILINE))
            raise NeedsWholeIndex(f"{words[0]} has failed in a trial: {reason}")
        return text


class Request(NamedTuple):
    # install or policy
    verb: str
    names: List[str]


class Paths(NamedTuple):
    # The folder of the package lists.
    lists: str
    # dpkg's record of the installed packages.
    status: str


def options(*settings: str) -> List[str]:
    return [word for setting in settings for word in ("-o", setting)]


def request(command: Command) -> Request:
    """Return what the command asks for, if that is packages by name, with known options."""
    line = " ".join(command.words)
    match = _REQUEST.fullmatch(line) if line.split() == command.words else None
    targets = re.sub(f" {_OPTION}", "", match.group(2)).split() if match else []
    if not match or not targets:
        raise NeedsWholeIndex("the command does more than name packages to install or look up")
    return Request(match.group(1), [target.partition("=")[0] for target in targets])


def paths(command: Command) -> Paths:
    """Return the command's files by apt's present settings, unless those rule out a small index."""
    # What is set for this program alone comes later, and wins.
    scopes = ("", f"Binary::{command.words[0]}::")
    pairs = [word for scope in scopes for name, key in _SETTINGS.items() for word in (name, scope + key)]
    lines = re.findall(r"^(\w+)=('.*')$", command.ask(["apt-config", "shell", *pairs]), re.MULTILINE)
    values = {name: shlex.split(value)[0] for name, value in lines}
    if values.get("suggests") == "true":
        raise NeedsWholeIndex("APT::Install-Suggests is set")
    if values.get("planner", "internal") != "internal":
        raise NeedsWholeIndex("APT::Planner is set")
    if not os.path.isabs(values["lists"]) or not os.path.isabs(values["status"]):
        raise NeedsWholeIndex("its folders are set to relative paths")
    return Paths(values["lists"], values["status"])


def downloads_mirror_list(command: Command) -> bool:
    """Return whether a source has an address such as mirror+http://. One with mirror+file: is only read."""
    addresses = command.ask(["apt-get", "--print-uris", "update"])
    return re.search(r"^'(?!mirror\+file:)[\w+]*mirror[\w+]*:", addresses, re.MULTILINE) is not None


def is_locked(status: str) -> bool:
    """Return whether another program is changing packages. `status` is the path of dpkg's record."""
    try:
        descriptor = os.open(os.path.join(os.path.dirname(status), "lock-frontend"), os.O_RDONLY)
    except FileNotFoundError:
        return False
    try:
        os.lockf(descriptor, os.F_TEST, 0)
    except (BlockingIOError, PermissionError):
        return True
    finally:
        os.close(descriptor)
    return False


def decompress(command: Command, source: str, target: str) -> None:
    with open(target, "wb") as file:
        words = ["/usr/lib/apt/apt-helper", "cat-file", source]
        subprocess.run(words, stdout=file, stderr=subprocess.DEVNULL, env=command.env, check=True)
