"""Finds the pkg.installed states that Salt is sure to run next, and whose arguments allow one transaction."""

import re
from typing import Any, Dict, Iterator, List

from packer_salt import hooks

# A state with any other key runs by itself.
_HARMLESS = {
    *("state", "fun", "name", "order", "name_order", "__id__", "__sls__", "__env__", "__sls_included_from__"),
    *("pkgs", "refresh", "install_recommends", "skip_suggestions", "require", "failhard"),
    # These are requisites of other states.
    *("require_in", "watch_in", "onchanges_in", "onfail_in", "listen_in"),
}
# This leaves out versions, architectures, patterns and slots.
_PLAIN_NAME = re.compile(r"[a-z0-9][a-z0-9+.-]*[a-z0-9+]")


def packages(low: Dict[str, Any]) -> List[str]:
    """Return the packages of a state whose arguments allow joining it, or else nothing."""
    if (low["state"], low["fun"]) != ("pkg", "installed") or not set(low) <= _HARMLESS:
        return []
    names = low.get("pkgs", [low["name"]])
    if not isinstance(names, list) or not all(isinstance(name, str) and _PLAIN_NAME.fullmatch(name) for name in names):
        return []
    if not all(isinstance(low.get(key, False), bool) for key in ("refresh", "install_recommends")):
        return []
    return names if len(set(names)) == len(names) else []


def followers(runner: Any, first: Any, chunks: Any, running: Dict[str, Any]) -> Iterator[Dict[str, Any]]:
    """Give the states that can join the one that is running."""
    tag_of = hooks.get("state-tag")
    remaining = (low for low in chunks if tag_of(low) not in running)
    # Otherwise it runs ahead of its turn, as a requisite, and the next state in the list does not follow it.
    if tag_of(next(remaining)) != tag_of(first):
        return
    # A parallel state is still at work.
    if any("proc" in result for result in running.values() if isinstance(result, dict)):
        return
    previous = first
    for low in remaining:
        if previous.get("failhard", runner.opts.get("failhard")) or not packages(low):
            return
        if low.get("install_recommends") != first.get("install_recommends"):
            return
        # The state that it requires may be one of this row, and may fail.
        if not _requisites_are_met(runner, low, running, chunks):
            return
        yield low
        previous = low


def _requisites_are_met(runner: Any, low: Any, running: Any, chunks: Any) -> bool:
    if hooks.needed("requisites"):
        return bool(hooks.get("requisites")(runner, low, running)[0] == "met")
    return bool(hooks.get("old-requisites")(runner, low, running, chunks)[0] == "met")
