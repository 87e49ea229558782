"""Installs the packages of several states at once, and then shows each state only its own.

Salt's pkg.installed still runs for each state, and makes its result. It gets our pkg.install and
pkg.list_pkgs, in which a package appears only once its state has asked for it.
"""

from typing import Any, Dict, List, NamedTuple, Optional

from salt.exceptions import CommandExecutionError

from packer_salt import run
from packer_salt.packages import apt, apt_plan
from packer_salt.salt_types import Function, Keywords


class Module(NamedTuple):
    """The functions of Salt's own module pkg."""

    install: Function
    list_pkgs: Function
    refresh_db: Function


class Transaction:
    def __init__(self, pkg: Module, tags: List[str], shares: List[apt_plan.Share]) -> None:
        self.pkg = pkg
        # The states that have not ended, in their order.
        self.waiting = dict(zip(tags, shares))
        # The packages that no state has asked for yet.
        self.hidden = set(apt_plan.versions_of(shares))
        # This is set if apt has installed every package and has failed all the same, as in one of its hooks.
        self.common_errors: Optional[List[str]] = None
        # After a failed joint install, this turns true at the first state that lacks a package.
        self.one_by_one = False

    def commit(self, arguments: Keywords) -> None:
        """Install all packages, with the arguments that the first state has for pkg.install."""
        targets = [name for share in self.waiting.values() for name in share.targets]
        run.channel().send("note", f"Installing the packages of {len(self.waiting)} states together")
        try:
            changes = self.pkg.install(**dict(arguments, pkgs=targets))
        except CommandExecutionError as error:
            self._recover(error)
            return
        # Versions are not compared, since dpkg may spell them differently: for apt's 0:1.2 it has 1.2.
        names = ", ".join(sorted(set(changes) ^ self.hidden))
        if names:
            self.common_errors = [f"fast_packages: apt did not do what it had announced, for {names}; unset the option"]

    def _recover(self, error: CommandExecutionError) -> None:
        apt.remove_unfinished(self.hidden)
        if self.hidden <= set(self.pkg.list_pkgs(use_context=False)):
            self.common_errors = (error.info or {}).get("errors") or [str(error)]
        else:
            run.channel().send("note", "The joint install has failed, so these states now run one by one")

    def list_pkgs(self, *args: Any, **kwargs: Any) -> Dict[str, str]:
        listed = self.pkg.list_pkgs(*args, **kwargs)
        return {name: version for name, version in listed.items() if name not in self.hidden}

    def install(self, **arguments: Any) -> Dict[str, Dict[str, str]]:
        """Stand in for pkg.install in the state that is running, and return that state's changes."""
        share = next(iter(self.waiting.values()))
        before = self.list_pkgs()
        self.hidden -= set(share.versions)
        changes = _as_changes(before, self.list_pkgs())
        if self.common_errors:
            info = {"errors": self.common_errors, "changes": changes}
            raise CommandExecutionError("Problem encountered installing package(s)", info=info)
        missing = [name for name in share.versions if name not in changes]
        self.one_by_one = self.one_by_one or bool(missing)
        if not self.one_by_one:
            return changes
        # Name these too: if the state's own package is there already, apt would not add what it recommends.
        dependencies = [name for name in missing if name not in share.targets]
        try:
            self.pkg.install(**dict(arguments, pkgs=[*arguments["pkgs"], *dependencies]))
        except CommandExecutionError as error:
            if error.info:
                error.info["changes"] = _as_changes(before, self.list_pkgs())
            raise
        finally:
            apt.mark_automatic(dependencies)
        return _as_changes(before, self.list_pkgs())


def _as_changes(old: Dict[str, str], new: Dict[str, str]) -> Dict[str, Dict[str, str]]:
    changed = [name for name in {**old, **new} if old.get(name) != new.get(name)]
    return {name: {"old": old.get(name, ""), "new": new.get(name, "")} for name in changed}
