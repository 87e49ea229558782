"""Keeps a state's changes pending until the states that they trigger have succeeded.

A change happens once, so a later pass or attempt would skip whatever it has triggered, even if that has failed or was
never reached. We do not look at the kind of requisite. We show Salt the earlier changes again, and Salt decides.
"""

import functools
from typing import Any, Callable, List, Set

from packer_salt import hooks
from packer_salt.passes.tracking import Tracker
from packer_salt.salt_types import Function, Low, Result, Results, Returned, Runner


def check_requisites(
    tracker: Tracker, usual: Function, runner: Runner, low: Low, running: Results, *args: Any, **kwargs: Any
) -> Returned:
    # The first call finds the requisites, and waits for those that run in parallel.
    answer = usual(runner, low, running, *args, **kwargs)
    if not tracker.history.changed_at or not tracker.follows(runner) or not answer[1]:
        return answer
    tag_of = hooks.get("state-tag")
    tags = {tag_of(source) for sources in answer[1].values() for source in sources}
    results = {tag: running[tag] for tag in tags if tag in running}
    shown = _with_changes_since(tracker, results, tracker.caught_up_at(tag_of(low)))
    return answer if shown == results else usual(runner, low, shown, *args, **kwargs)


def _with_changes_since(tracker: Tracker, results: Results, since: int) -> Results:
    def show(tag: str, result: Result) -> Result:
        pending = tracker.history.changed_at.get(tracker.key(tag), 0) > since
        return dict(result, changes={"pending": True}) if pending and not result["changes"] else result

    return {tag: show(tag, result) for tag, result in results.items()}


def call_listen(tracker: Tracker, usual: Function, runner: Runner, chunks: List[Low], running: Results) -> Returned:
    """Salt finds all triggered listeners at once. So ask it which ones the changes since a time would trigger."""
    if not tracker.history.changed_at or not tracker.follows(runner):
        return usual(runner, chunks, running)

    def listen(since: int, run_listeners: Callable[[List[Low]], Results]) -> Returned:
        runner.call_chunks = run_listeners
        try:
            return usual(runner, chunks, _with_changes_since(tracker, running, since))
        finally:
            del runner.call_chunks

    @functools.lru_cache(maxsize=None)
    def triggered_since(since: int) -> Set[str]:
        tags: Set[str] = set()

        def only_note(listeners: List[Low]) -> Results:
            tags.update(map(tag_of, listeners))
            return {}

        listen(since, only_note)
        return tags

    tag_of = hooks.get("state-tag")
    owed = {tag for tag in triggered_since(0) if tag in triggered_since(tracker.caught_up_at(tag))}
    returned = listen(0, lambda lows: type(runner).call_chunks(runner, [low for low in lows if tag_of(low) in owed]))
    return {**returned, **running}
