"""Puts back the states and requisites that Jinja leaves out when it renders a tree again.

Jinja that asks the guest often drops states as soon as the first of them has run. After a reboot or a failure, the
rest of them have yet to run, and the changes of the finished ones may have yet to trigger others.
"""

import collections
import fnmatch
from typing import Any, Callable, Dict, List, Set, Tuple

from packer_salt import hooks, run

Low = Dict[str, Any]


def requisites(low: Low) -> Dict[str, List[Any]]:
    keywords = hooks.get("requisite-names") | hooks.get("reverse-requisite-names")
    return {key: value for key, value in low.items() if key in keywords and isinstance(value, list)}


def put_back(runner: Any, chunks: List[Low], earlier: List[Low], has_run: Callable[[Low], bool]) -> List[Low]:
    """Add to chunks what they lack of the earlier rendering, and return the states that this adds."""
    old, new = by_tag(earlier), by_tag(chunks)
    gone = {tag: low for tag, low in old.items() if tag not in new}
    renamed = _renamed(gone, [low for tag, low in new.items() if tag not in old])
    missing = {tag: low for tag, low in gone.items() if has_run(low) or tag not in renamed}
    states = {**new, **missing}

    names = {str(low.get(key)) for low in states.values() for key in ("__id__", "name", "__sls__")}
    restored = [_restore_requisites(low, old[tag], names) for tag, low in new.items() if tag in old]
    if missing or any(restored):
        chunks[:] = _sort(runner, [states[tag] for tag in _merged_order(list(old), list(new)) if tag in states])
    return list(missing.values())


def tell(chunks: List[Low], earlier: List[Low], added: List[Low], has_run: Callable[[Low], bool], booted: bool) -> None:
    """Tell the user how the new rendering differs. `added` is what put_back has returned."""
    old = by_tag(earlier)

    def arguments(low: Low) -> Low:
        own = {key: value for key, value in low.items() if key not in requisites(low) and key != "order"}
        return {key: value for key, value in own.items() if not str(key).startswith("__")}

    def note(text: str, states: List[Low]) -> None:
        ids = list(dict.fromkeys(str(low["__id__"]) for low in states if not has_run(low)))
        if ids:
            run.channel().send("note", text + ", ".join(ids[:10]) + (f", and {len(ids) - 10} more" if ids[10:] else ""))

    note("Jinja now leaves out states that have yet to succeed, so they run as first rendered: ", added)
    if booted:
        other = [low for tag, low in by_tag(chunks).items() if arguments(low) != arguments(old.get(tag, {}))]
        note("After the reboot, Jinja has added or changed: ", other)


def by_tag(chunks: List[Low]) -> Dict[str, Low]:
    """Salt 3008 lists the target of a prereq twice: for its test, and for its run. The second place counts."""
    tag_of = hooks.get("state-tag")
    return dict(reversed(list({tag_of(low): low for low in reversed(chunks)}.items())))


def _renamed(gone: Dict[str, Low], added: List[Low]) -> Set[str]:
    """Return the tags of the states that Jinja has given another name or id, as in `headers-{{ kernel }}`."""

    def same_id(low: Low) -> Tuple[Any, ...]:
        return low["__id__"], low["state"]

    def same_form(low: Low) -> Tuple[Any, ...]:
        arguments = frozenset(key for key in low if not str(key).startswith("__"))
        return low.get("__sls__"), low["state"], low["fun"], arguments

    renamed: Set[str] = set()
    for kind in (same_id, same_form):
        left = {tag: low for tag, low in gone.items() if tag not in renamed}
        before, now = collections.Counter(map(kind, left.values())), collections.Counter(map(kind, added))
        renamed.update(tag for tag, low in left.items() if before[kind(low)] == now[kind(low)])
        added = [low for low in added if before[kind(low)] != now[kind(low)]]
    return renamed


def _restore_requisites(low: Low, earlier: Low, names: Set[str]) -> bool:
    """Give a state those of its earlier requisites that still name a state, and return whether it lacked any."""
    lacked = False
    for keyword, items in requisites(earlier).items():
        present = requisites(low).get(keyword, [])
        lacking = [item for item in items if item not in present and _names_a_state(item, names)]
        if lacking:
            low[keyword], lacked = [*present, *lacking], True
    return lacked


def _names_a_state(item: Any, names: Set[str]) -> bool:
    patterns = map(str, item.values() if isinstance(item, dict) else [item])
    return all(pattern in names or fnmatch.filter(names, pattern) for pattern in patterns)


def _merged_order(old: List[str], new: List[str]) -> List[str]:
    """Return the old order, with each new tag after the old one that it follows in the new order."""
    places = {tag: (at, 0) for at, tag in enumerate(old)}
    after = -1
    for at, tag in enumerate(new, 1):
        after = places.setdefault(tag, (after, at))[0]
    return sorted(places, key=places.__getitem__)


def _sort(runner: Any, chunks: List[Low]) -> List[Low]:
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
