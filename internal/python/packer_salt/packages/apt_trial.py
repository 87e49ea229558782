"""Tries a command on the small index without acting, to see whether the whole index could give another result.

apt numbers the packages as its lists first mention them, be it in a stanza that the small index lacks. The numbers
decide between equal providers of a name (CompareProviders in apt's depcache.cc). The order in which its problem
resolver works depends on all packages too (ResolveInternal in algorithms.cc). So apt must get by without both.
"""

import os
import re
from typing import List, Set

from packer_salt.packages import apt
from packer_salt.packages.apt import NeedsWholeIndex
from packer_salt.packages.apt_lists import Index, PackageList

_SIMULATION = """
Debug::pkgDepCache::AutoInstall "true";
Debug::pkgProblemResolver "true";
Dir::Log::Planner "";
// apt would run these hooks even in a simulation.
#clear APT::Install::Pre-Invoke;
#clear APT::Install::Post-Invoke-Success;
#clear AptCli::Hooks;
"""


def check_policy(command: apt.Command, options: List[str], names: List[str]) -> None:
    text = command.ask(command.with_options(options))
    _require_found(names, re.findall(r"^(\S+):\n  Installed: .*\n  Candidate: [^(]", text, re.MULTILINE))


def check_install(
    command: apt.Command, options: List[str], names: List[str], index: Index, status: PackageList, folder: str
) -> None:
    settings = os.path.join(folder, "simulation.conf")
    with open(settings, "w", encoding="ascii") as file:
        file.write(_SIMULATION)
    text = command.ask(command.with_options(["--simulate", "-c", settings, *options]))

    # Another solver, such as that of APT::Solver "3.0", does not print this line.
    if set(re.findall(r"Starting pkgProblemResolver with broken count: (\d+)", text)) != {"0"}:
        raise NeedsWholeIndex("it has a conflict to resolve, or uses another solver")
    if re.search(r"^(Remv|Purg) ", text, re.MULTILINE):
        raise NeedsWholeIndex("it would remove a package")
    installs = re.findall(r"^Inst (\S+)", text, re.MULTILINE)
    # The architectures of one package are unpacked in the order of their numbers.
    if any(":" in name for name in installs):
        raise NeedsWholeIndex("it would install a package of another architecture")
    _require_found(names, installs)

    # This has the packages that apt has tried and given up too.
    tried = re.findall(r"^ *Installing ([^\s:]+)\S* as \S+ of ([^\s:]+)", text, re.MULTILINE)
    for package, parent in tried:
        _require_no_choice(package, parent, index)
    for stanza in index.stanzas({*installs, *(package for package, _ in tried)}):
        for name in stanza.excludes:
            if len(set(status.providers.get(name, ())) - {stanza.name}) > 1:
                raise NeedsWholeIndex(f"{stanza.name} conflicts with several providers of {name}")


def _require_found(names: List[str], found: List[str]) -> None:
    """If no package has a name, apt takes that as a virtual package or a regular expression."""
    for name in names:
        if name not in found:
            raise NeedsWholeIndex(f"it has found no version of {name} to install")


def _require_no_choice(package: str, parent: str, index: Index) -> None:
    """Raise if apt may have picked this package for the parent from several providers of one name."""
    versions = index.stanzas({package})
    sometimes: Set[str] = {package}.union(*(stanza.provides for stanza in versions))
    always = {name for name in sometimes if all(name == package or name in stanza.provides for stanza in versions)}
    for alternatives in (group for stanza in index.stanzas({parent}) for group in stanza.needs):
        for name, is_plain in alternatives:
            if name != package and name in sometimes and len(index.providers({name}) - {name}) > 1:
                raise NeedsWholeIndex(f"it has to choose a provider of {name}")
            # apt tries the alternatives in their order, so it has come to the package by this one.
            if is_plain and name in always:
                break
