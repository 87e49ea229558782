"""Works out which packages each state would install if the states ran one by one. We call those its share.

Asking apt for each state would take much of the time that is to be saved. So apt previews the joint install
once, and we follow the dependencies of its packages. That is certain only while apt has no real choice to make.
"""

import collections
from typing import Dict, Iterable, List, Set, Tuple

from packer_salt.packages import apt, deb_versions


class CannotJoin(Exception):
    """A state cannot join those before it. The message says why."""


class Index:
    """Packages by their own names and by those that they provide."""

    def __init__(self, packages: Iterable[apt.Package]) -> None:
        self.packages = {package.name: package for package in packages}
        self._by_name: Dict[str, List[Tuple[str, str]]] = collections.defaultdict(list)
        for package in self.packages.values():
            self._by_name[package.name].append((package.name, package.version))
            for provided, *_ in package.relations("Provides"):
                self._by_name[provided.name].append((package.name, provided.version))

    def satisfying(self, dependency: apt.Dependency) -> Set[str]:
        return {
            name
            for wanted in dependency
            for name, version in self._by_name.get(wanted.name, [])
            if not wanted.operator or version and deb_versions.fulfils(version, wanted.operator, wanted.version)
        }


class Resolver:
    def __init__(self, installed: Index, new: Index, followed: List[str]) -> None:
        self.installed, self.new = installed, new
        # For each new package, the dependencies that the system does not satisfy yet.
        self.needs = {
            name: [dependency for dependency in package.relations(*followed) if not installed.satisfying(dependency)]
            for name, package in new.packages.items()
        }
        self.offers = apt.offers({each.name for needs in self.needs.values() for need in needs for each in need})

    def share(self, names: List[str], earlier: Set[str]) -> Set[str]:
        """Return what apt installs for these names, once the earlier shares are there."""
        share = set(names) - earlier
        for name in sorted(share - set(self.new.packages)):
            raise CannotJoin(f"apt would not install a new package named {name}")
        # apt marks the named packages before it looks at any dependency.
        present = earlier | share
        waiting = sorted(share)
        # For each dependency, apt's first choice, and all new packages that would do.
        choices: List[Tuple[str, Set[str]]] = []
        # The later alternatives of dependencies. If apt has already chosen one of them, it skips the first alternative.
        passed_over: Set[str] = set()
        while waiting:
            for dependency in self.needs[waiting.pop()]:
                satisfying = self.new.satisfying(dependency)
                if not satisfying & present and self._is_offered(dependency):
                    choices.append((self._first_choice(dependency, satisfying), satisfying))
            choices = [choice for choice in choices if choice[0] not in share]
            if choices and not waiting:
                # What is needed in any case comes first, as it may settle a choice.
                name, satisfying = min(choices, key=lambda choice: len(choice[1]))
                passed_over |= satisfying - {name}
                share.add(name)
                waiting.append(name)
        for name in sorted(passed_over & share):
            raise CannotJoin(f"it depends on apt's order whether {name} stands in for another package")
        return share

    def _is_offered(self, dependency: apt.Dependency) -> bool:
        """A package may recommend one that no repository has."""
        return any(self.offers.get(each.name) != [] for each in dependency)

    def _first_choice(self, dependency: apt.Dependency, satisfying: Set[str]) -> str:
        offered = [(each.name, self.offers.get(each.name, [each.name])) for each in dependency]
        wanted, names = next((wanted, names) for wanted, names in offered if names)
        if any(name in self.installed.packages for _, names in offered for name in names):
            raise CannotJoin(f"apt may upgrade a package to get {wanted}")
        if names[0] != wanted and len(names) > 1:
            raise CannotJoin(f"several packages provide {wanted}")
        if names[0] not in satisfying:
            raise CannotJoin(f"the joint install would do without {names[0]}")
        return names[0]

    def required_by(self, name: str) -> Set[str]:
        """Return the new packages that dpkg always sets up before this one."""
        found: Set[str] = set()
        waiting = [name]
        while waiting:
            for dependency in self.new.packages[waiting.pop()].relations("Pre-Depends", "Depends"):
                satisfying = self.new.satisfying(dependency)
                if len(satisfying) == 1 and not satisfying <= found and not self.installed.satisfying(dependency):
                    found |= satisfying
                    waiting += satisfying
        return found
