"""Decides how many states of a row can share a transaction, with the same outcome as if each had its own."""

import logging
from typing import Dict, Iterable, List, NamedTuple, Set

from packer_salt.packages import apt, apt_order, downloads
from packer_salt.packages.apt_shares import CannotJoin, Index, Resolver

log = logging.getLogger(__name__)

_INSTALLED = ("install ok installed", "hold ok installed")
_ABSENT = ("deinstall ok config-files", "unknown ok not-installed", "install ok not-installed")


class Share(NamedTuple):
    """The packages that one state would install if the states ran one by one."""

    # What the state has to name to apt, which marks just these as installed by hand.
    targets: List[str]
    # The versions of those packages, and of all that they bring along.
    versions: Dict[str, str]


def plan(requests: List[List[str]], seen: Dict[str, str], options: List[str]) -> List[Share]:
    """Return the shares of the leading states that can be joined, or nothing. The last share is not empty.

    Each request has the packages that one state names. seen is Salt's list of the installed packages.
    """
    known = apt.known_to_dpkg()
    present = [package for package in known if package.fields["Status"] in _INSTALLED]
    if any(package.fields["Status"] not in _INSTALLED + _ABSENT for package in known):
        log.info("fast_packages: dpkg has unfinished work")
        return []
    # If a cmd.run has installed a package, Salt reports it as a change of the next state, which has to run by itself.
    if {(each.name, each.version) for each in present} != {(name.split(":")[0], seen[name]) for name in seen}:
        log.info("fast_packages: Salt's list of packages is out of date")
        return []
    settings = apt.settings(options)
    installed = Index(
        package
        for package in present
        if package.fields["Architecture"] in (settings.architecture, "all") or package.fields["Multi-Arch"] == "foreign"
    )

    requests = [[name for name in names if name not in seen] for names in requests]
    while sum(map(bool, requests)) > 1:
        named = [name for names in requests for name in names]
        preview = apt.preview(named, options)
        if preview and preview.new:
            resolver = Resolver(installed, Index(apt.describe(preview.new)), settings.followed)
            shares = _shares(resolver, requests)
            packages = [resolver.new.packages[name] for name in versions_of(shares)]
            paths = downloads.fetch(packages, settings, preview.local_files, options)
            shares = _until_order_matters(shares, resolver, paths)
            if not shares:
                return []
            targets = [name for share in shares for name in share.targets]
            if targets != named:
                preview = apt.preview(targets, options)
            if preview and preview.only_adds and preview.new == versions_of(shares):
                return shares
            requests = requests[: len(shares)]
        # A package is missing or in conflict with another, and apt does not say which state has brought it.
        log.info("fast_packages: apt would not simply add the packages of the next %d states", len(requests))
        requests = requests[: len(requests) // 2]
    return []


def versions_of(shares: Iterable[Share]) -> Dict[str, str]:
    return {name: version for share in shares for name, version in share.versions.items()}


def _shares(resolver: Resolver, requests: List[List[str]]) -> List[Share]:
    shares = []
    earlier: Set[str] = set()
    for names in requests:
        try:
            share = resolver.share(names, earlier)
        except CannotJoin as reason:
            log.info("fast_packages: %s cannot join: %s", ", ".join(names), reason)
            break
        versions = {name: resolver.new.packages[name].version for name in sorted(share)}
        shares.append(Share([name for name in names if name in share], versions))
        earlier |= share
    return _worth_joining(shares)


def _until_order_matters(shares: List[Share], resolver: Resolver, paths: Dict[str, str]) -> List[Share]:
    """Return the leading shares whose packages can be set up in any order."""
    earlier: List[apt_order.Deb] = []
    for at, share in enumerate(shares):
        debs = [apt_order.Deb(name, paths[name]) for name in share.versions]
        try:
            apt_order.check(debs, earlier, resolver.required_by)
        except CannotJoin as reason:
            log.info("fast_packages: %s cannot join: %s", ", ".join(share.targets), reason)
            return _worth_joining(shares[:at])
        earlier += debs
    return shares


def _worth_joining(shares: List[Share]) -> List[Share]:
    """Drop the empty shares at the end. Return nothing unless at least two shares have packages."""
    filled = [at for at, share in enumerate(shares) if share.targets]
    return shares[: filled[-1] + 1] if len(filled) > 1 else []
