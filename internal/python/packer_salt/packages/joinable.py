"""Finds the pkg.installed states that Salt is sure to run next, and whose arguments allow one transaction."""

import multiprocessing
import re
from typing import Iterator, List

from packer_salt import hooks
from packer_salt.output import results
from packer_salt.salt_types import Low, Results, Runner

# A state with any other key runs by itself.
_JOINABLE_KEYS = {
    *("state", "fun", "name", "order", "name_order", "__id__", "__sls__", "__env__", "__sls_included_from__"),
    *("pkgs", "refresh", "install_recommends", "skip_suggestions", "require", "failhard"),
    # These are requisites of other states.
    *("require_in", "watch_in", "onchanges_in", "onfail_in", "listen_in"),
}
# This leaves out versions, architectures, patterns and slots.
_PLAIN_NAME = re.compile(r"[a-z0-9][a-z0-9+.-]*[a-z0-9+]")


def packages(low: Low) -> List[str]:
    """Return the packages of a state whose arguments allow joining it, or else nothing."""
    if (low["state"], low["fun"]) != ("pkg", "installed") or not set(low) <= _JOINABLE_KEYS:
        return []
    names = low.get("pkgs", [low["name"]])
    if not isinstance(names, list) or not all(isinstance(name, str) and _PLAIN_NAME.fullmatch(name) for name in names):
        return []
    if not all(isinstance(low.get(key, False), bool) for key in ("refresh", "install_recommends")):
        return []
    return names if len(set(names)) == len(names) else []


def followers(runner: Runner, first: Low, chunks: List[Low], running: Results) -> Iterator[Low]:
    """Yield the states that can join `first`, the one that is running."""
    tag_of = hooks.get("state-tag")
    remaining = (low for low in chunks if tag_of(low) not in running)
    # A state that runs ahead of its turn, as another's requisite, is not followed by the next one in the list.
    if tag_of(next(remaining)) != tag_of(first):
        return
    if _parallel_state_runs(running):
        return
    previous = first
    for low in remaining:
        if previous.get("failhard") or not packages(low):
            return
        if low.get("install_recommends") != first.get("install_recommends"):
            return
        # The state that it requires may be one of this row, and may fail.
        if not _requisites_are_met(runner, low, running, chunks):
            return
        yield low
        previous = low


def _parallel_state_runs(running: Results) -> bool:
    # A parallel state of this list of states shows in `running`. One of an enclosing state.sls shows only as a process.
    under_way = any(results.is_under_way(result) for result in running.values() if isinstance(result, dict))
    return under_way or bool(multiprocessing.active_children())


def _requisites_are_met(runner: Runner, low: Low, running: Results, chunks: List[Low]) -> bool:
    if hooks.needed("requisites"):
        return bool(hooks.get("requisites")(runner, low, running)[0] == "met")
    return bool(hooks.get("old-requisites")(runner, low, running, chunks)[0] == "met")
