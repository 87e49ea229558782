"""Puts back the states and requisites that Jinja leaves out when it renders a tree again.

Jinja that asks the guest often drops states as soon as the first of them has run. After a reboot or a failure, the
rest of them have yet to run, and the changes of the finished ones may have yet to trigger others.
"""

import collections
import fnmatch
import re
from typing import Callable, Dict, List, Set, Tuple

from packer_salt import hooks, run
from packer_salt.salt_types import Low, Runner

# This key marks a finished state that Jinja has renamed since. It is never called again, but its changes still count.
SUPERSEDED = "__superseded__"


def requisites(low: Low) -> Dict[str, List[object]]:
    keywords = hooks.get("requisite-names") | hooks.get("reverse-requisite-names")
    return {key: value for key, value in low.items() if key in keywords and isinstance(value, list)}


def by_tag(chunks: List[Low]) -> Dict[str, Low]:
    """Salt 3008 lists the target of a prereq twice: for its test, and for its run. The second place counts."""
    tag_of = hooks.get("state-tag")
    return dict(reversed(list({tag_of(low): low for low in reversed(chunks)}.items())))


class Comparison:
    """Two renderings of one list of states. `is_finished` says whether a state has no work left."""

    def __init__(self, earlier: List[Low], chunks: List[Low], is_finished: Callable[[Low], bool]) -> None:
        self.old, self.new, self.is_finished = by_tag(earlier), by_tag(chunks), is_finished
        self.gone = {tag: low for tag, low in self.old.items() if tag not in self.new}
        # The new tag of each renamed state, by its old one.
        self.renamed = _renamed(self.gone, {tag: low for tag, low in self.new.items() if tag not in self.old})

    def put_back(self, runner: Runner, chunks: List[Low]) -> List[str]:
        """Add to chunks what they lack of the earlier rendering, and return the tags of the states that this adds."""
        missing = {tag: self._with_new_names(low) for tag, low in self.gone.items() if tag not in self.renamed}
        for tag in self.renamed:
            if self.is_finished(self.old[tag]):
                own = {key: value for key, value in self.old[tag].items() if key not in hooks.get("requisite-names")}
                missing[tag] = {**own, SUPERSEDED: True}
        states = {**self.new, **missing}

        names = {str(low.get(key)) for low in states.values() for key in ("__id__", "name", "__sls__")}
        restored = [_restore_requisites(low, self.old[tag], names) for tag, low in self.new.items() if tag in self.old]
        if missing or any(restored):
            order = _merged_order(list(self.old), list(self.new), self.renamed)
            chunks[:] = _sort(runner, [states[tag] for tag in order if tag in states])
        return list(missing)

    def _with_new_names(self, low: Low) -> Low:
        """Return a state whose requisites name the renamed states as they are called now."""
        pairs = [(self.old[old], self.new[new]) for old, new in self.renamed.items()]
        names = {str(old[key]): new[key] for old, new in pairs for key in ("name", "__id__")}

        def rename(item: object) -> object:
            if isinstance(item, dict):
                return {kind: name if kind == "sls" else rename(name) for kind, name in item.items()}
            return names.get(str(item), item)

        return {**low, **{keyword: list(map(rename, items)) for keyword, items in requisites(low).items()}}

    def tell_user(self, after_reboot: bool) -> None:
        def note(text: str, states: List[Low]) -> None:
            ids = list(dict.fromkeys(str(low["__id__"]) for low in states if not self.is_finished(low)))
            if ids:
                more = f", and {len(ids) - 10} more" if ids[10:] else ""
                run.channel().send("note", f"{text}: {', '.join(ids[:10])}{more}")

        left_out = [low for tag, low in self.gone.items() if tag not in self.renamed]
        note("Jinja now leaves out states that have yet to succeed, so they run as first rendered", left_out)
        renamed = [self.old[tag] for tag in self.renamed]
        note("Jinja has renamed states that have yet to succeed, so only their new form runs", renamed)
        if after_reboot:
            other = [low for tag, low in self.new.items() if _arguments(low) != _arguments(self.old.get(tag, {}))]
            note("After the reboot, Jinja has added or changed", other)


def _arguments(low: Low) -> Low:
    own = {key: value for key, value in low.items() if key not in requisites(low) and key != "order"}
    return {key: value for key, value in own.items() if not str(key).startswith("__")}


def _renamed(gone: Dict[str, Low], added: Dict[str, Low]) -> Dict[str, str]:
    """Pair the states of one module that have the same id or, like `headers-{{ kernel }}`, the same but for numbers."""

    def grouped(states: Dict[str, Low], simplify: Callable[[str], str]) -> Dict[Tuple[str, str], List[str]]:
        groups = collections.defaultdict(list)
        for tag, low in states.items():
            if not low.get(SUPERSEDED):
                groups[simplify(str(low["__id__"])), low["state"]].append(tag)
        return groups

    renamed: Dict[str, str] = {}
    for simplify in (str, _without_numbers):
        taken = set(renamed.values())
        before = grouped({tag: low for tag, low in gone.items() if tag not in renamed}, simplify)
        now = grouped({tag: low for tag, low in added.items() if tag not in taken}, simplify)
        for kind, tags in before.items():
            if len(tags) == len(now[kind]):
                renamed.update(zip(tags, now[kind]))
    return renamed


def _without_numbers(text: str) -> str:
    return re.sub(r"\d+", "0", text)


def _restore_requisites(low: Low, earlier: Low, names: Set[str]) -> bool:
    """Give a state those of its earlier requisites that still name a state, and return whether it lacked any."""
    lacked = False
    for keyword, items in requisites(earlier).items():
        present = requisites(low).get(keyword, [])
        lacking = [item for item in items if item not in present and _names_a_state(item, names)]
        if lacking:
            low[keyword], lacked = [*present, *lacking], True
    return lacked


def _names_a_state(item: object, names: Set[str]) -> bool:
    patterns = map(str, item.values() if isinstance(item, dict) else [item])
    return all(pattern in names or fnmatch.filter(names, pattern) for pattern in patterns)


def _merged_order(old: List[str], new: List[str], renamed: Dict[str, str]) -> List[str]:
    """Return the old order. A renamed state keeps its place, and a new one goes just before the next old one."""
    places = {tag: (at, 0) for at, tag in enumerate(old)}
    places.update({new_tag: (places[old_tag][0], 1) for old_tag, new_tag in renamed.items()})
    before = len(old)
    for from_end, tag in enumerate(reversed(new), 1):
        before = places.setdefault(tag, (before, -from_end))[0]
    return sorted(places, key=places.__getitem__)


def _sort(runner: Runner, chunks: List[Low]) -> List[Low]:
    """Let Salt link the requisites anew, while it keeps this order as far as they allow."""
    for place, low in enumerate(chunks, 1):
        low["order"] = place
        low.pop("__prereq__", None)
    if not hooks.needed("requisite-graph"):
        return chunks
    runner.dependency_dag = hooks.get("requisite-graph")()
    ordered, errors = runner.order_chunks(chunks)
    if errors:
        raise run.Refusal(
            "Jinja now leaves out states that the run still needs, and they do not fit in with the new ones: "
            f"{'; '.join(errors)}. Use unless, onlyif or creates in place of that Jinja"
        )
    return list(ordered)
