"""Stops the states for a reboot, and goes on with them after it.

The host keeps a record of each state that has ended. After the reboot Salt renders the trees anew and starts
from the top, but for such a state it gets the record's result back. So requisites see what they saw before.
"""

import json
import os
import time
from typing import Any, Callable, Dict, List, Set, Tuple

from packer_salt import fast_packages, hooks, reboot, results, run

# What Salt's state function seems to return when a reboot has stopped it.
STOPPED = ["A state reboots the guest"]


class _Stop(BaseException):
    """Salt would make a failed state of an Exception."""


def apply(function: Callable[[], Any]) -> Any:
    """Call a state function, and return its result or STOPPED."""
    # This comes first, so that it sees no state whose result comes from a record.
    with fast_packages.if_asked():
        return _apply_until_reboot(function) if run.settings()["watch_reboots"] else function()


def _apply_until_reboot(function: Callable[[], Any]) -> Any:
    states = _States()
    fast_packages.leave_out(states.records)
    hooks.wrap("state-call", states.call)
    try:
        returned = function()
        states.stop_if_rebooting()
    except _Stop:
        return STOPPED
    if not isinstance(returned, dict):
        return returned
    if any("duration" in state for state in returned.values() if isinstance(state, dict)):
        hooks.require_used("state-call")
    return {**states.no_longer_rendered(), **returned}


def _read_records() -> Dict[str, Any]:
    """They serve one pass. The next one runs every state again."""
    path = run.settings()["finished_file"]
    if not os.path.exists(path):
        return {}
    with open(path, encoding="utf-8") as lines:
        records = [json.loads(line) for line in lines]
    os.remove(path)
    return {record["key"]: record for record in records}


class _States:
    def __init__(self) -> None:
        self.records = _read_records()
        self.replayed: Set[str] = set()
        self.watch = reboot.Watch()
        # For each parallel state that has started: Salt's runner, the state's tag, and the result that Salt fills in.
        self.parallel: List[Tuple[Any, str, Dict[str, Any]]] = []
        self.depth = 0

    def call(self, usual: Callable[..., Any], runner: Any, low: Dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        # A retry, and the states of a nested state.sls, are parts of the state that is running.
        if self.depth:
            if self.watch.going_down():
                self._stop(going_down=True)
            return usual(runner, low, *args, **kwargs)

        # After a reboot, the states of a joint install would find their packages there, and report no changes.
        if not fast_packages.under_way():
            self.stop_if_rebooting()
        tag = hooks.get("state-tag")(low)
        # For a prereq, Salt first calls a state in test mode. That answer has to stay the same too.
        testing = bool(low.get("__prereq__"))
        key = f"test of {tag}" if testing else tag
        if key in self.records and key not in self.replayed:
            self.replayed.add(key)
            return self._replay(self.records[key]["result"], low, lambda low: usual(runner, low, *args, **kwargs))

        self.depth += 1
        try:
            result = usual(runner, low, *args, **kwargs)
        finally:
            self.depth -= 1
        if results.is_under_way(result):
            self.parallel.append((runner, tag, result))
        # A shutdown kills the running command, whose failure then is not its own.
        elif result.get("result") is not False or not self.watch.going_down():
            _record(key, testing, result)
        return result

    def _replay(self, result: Dict[str, Any], low: Dict[str, Any], call: Callable[[Any], Any]) -> Dict[str, Any]:
        if low.get("__prereq__"):
            low["__prereq__"] = False
            return dict(result)
        # Salt numbers the states as it calls them.
        nothing = {key: low.get(key) for key in ("name", "__id__", "__sls__", "__env__")}
        return dict(result, __run_num__=call(dict(nothing, state="test", fun="nop"))["__run_num__"])

    def stop_if_rebooting(self) -> None:
        going_down = self.watch.going_down()
        asked = not going_down and self.watch.asked()
        # Parallel states may end before a reboot that can wait.
        while asked and not all([runner.reconcile_procs({tag: result}) for runner, tag, result in self.parallel]):
            time.sleep(0.05)
        for entry in [entry for entry in self.parallel if not results.is_under_way(entry[2])]:
            self.parallel.remove(entry)
            _, tag, result = entry
            if result.get("result") is not False or not going_down:
                _record(tag, False, result)
        if asked or going_down:
            self._stop(going_down)

    def _stop(self, going_down: bool) -> None:
        # See reboot.sh. A reboot that has begun needs no help.
        for marker in ("stopped",) if going_down else ("stopped", "reboot"):
            if run.settings()["may_reboot"]:
                open(run.path(marker), "wb").close()
        run.channel().send("rebooting", "state")
        raise _Stop

    def no_longer_rendered(self) -> Dict[str, Any]:
        """Return the results of the states that ran before a reboot, and that the trees have left out since."""
        gone = [record for key, record in self.records.items() if key not in self.replayed and not record["testing"]]
        return {record["key"]: dict(record["result"], __run_num__=at - len(gone)) for at, record in enumerate(gone)}


def _record(key: str, testing: bool, result: Dict[str, Any]) -> None:
    kept = dict(_for_requisites(key, result), __replayed__=True)
    # Salt makes states of their own from these.
    if result.get("sub_state_run"):
        in_tag = ("state", "__id__", "name", "fun")
        kept["sub_state_run"] = [
            dict(_for_requisites("", part), low={name: str(part["low"][name]) for name in in_tag})
            for part in result["sub_state_run"]
        ]
    run.channel().send_json("finished", {"key": key, "testing": testing, "result": kept})


def _for_requisites(tag: str, result: Dict[str, Any]) -> Dict[str, Any]:
    """Return as much of a result as Salt's requisites and our report need."""
    kept = {name: value for name, value in results.slim_state(tag, result).items() if value is not None}
    kept.update(result=result.get("result"), comment=kept.get("comment", ""))
    kept.update({name: result[name] for name in ("duration", "skip_watch", "skip_req") if name in result})
    # Requisites ask whether there were changes, not which.
    if not result.get("changes"):
        kept["changes"] = {}
    return kept
