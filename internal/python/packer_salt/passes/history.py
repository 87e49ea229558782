"""Works out from the journal what the states have done, and what they still owe. tracking.py explains the keys."""

import collections
import itertools
from typing import Deque, Dict, List, Set, Tuple, Union

from packer_salt.passes.journal import Record
from packer_salt.passes.memory import Memory


class History:
    def __init__(self, passes: List[List[Record]]) -> None:
        # When each state last succeeded with changes, in an earlier pass. Time is counted in records.
        self.changed_at: Dict[str, int] = {}
        self._caught_up_at: Dict[Union[str, Tuple[str, str]], int] = {}
        # The identities of the states that may have made changes before they failed or were cut off.
        self.unreported: Set[str] = set()
        # Those of the states that failed after doing enough to satisfy their own unless, onlyif or creates.
        self.half_done: Set[str] = set()
        # The states whose last call, in an earlier pass, succeeded and left nothing that a new pass would lack.
        self.finished: Set[str] = set()
        # The states that have been started or skipped, and have not failed since.
        self.started_or_passed: Set[str] = set()
        # What each state has last changed in the environment variables.
        self.environ: Dict[str, Memory] = {}
        # The last rendering of each list of states, by its scope and its number in that scope.
        self.last_plans: Dict[Tuple[str, int], Record] = {}
        # Those of them that have not succeeded as a whole.
        self.open_plans: Dict[str, Dict[int, Record]] = collections.defaultdict(dict)

        self.has_earlier_pass = len(passes) > 1

        # The rest is about the pass that a reboot has interrupted, if there is one.
        self.resumes = bool(passes[-1])
        self.ended: Set[str] = set()
        # The `returned` records, by call. A nested state may be called several times.
        self.calls: Dict[str, Deque[Record]] = collections.defaultdict(collections.deque)

        clock = itertools.count(1)
        under_way: Set[str] = set()
        for records in passes:
            for record in records:
                self._read_plans(record)
                if record["kind"] == "started":
                    under_way.add(record["identity"])
                    self.started_or_passed.add(record["key"])
                elif record["kind"] == "ended":
                    under_way.discard(record["identity"])
                    self.started_or_passed.discard(record["key"])
                    if record["succeeded"]:
                        self.started_or_passed.add(record["key"])
                elif record["kind"] == "begin":
                    self.unreported |= under_way
                    under_way = set()
                if records is passes[-1]:
                    self._read_interrupted_pass(record)
                else:
                    self._read_earlier_pass(record, next(clock))
        self.unreported |= under_way

    def caught_up_at(self, identity: str, requisites: str) -> int:
        """Return the time up to which a state has dealt with the changes of its requisites."""
        return max(self._caught_up_at.get(identity, 0), self._caught_up_at.get((identity, requisites), 0))

    def _read_plans(self, record: Record) -> None:
        if record["kind"] == "plan":
            self.open_plans[record["scope"]][record["number"]] = record
            self.last_plans[record["scope"], record["number"]] = record
        elif record["kind"] == "ended" and record["succeeded"]:
            self.open_plans.pop(record["identity"], None)
        elif record["kind"] == "passed":
            self.open_plans.clear()

    def _read_interrupted_pass(self, record: Record) -> None:
        if record["kind"] == "returned" and "result" in record:
            self.calls[record["call"]].append(record)
        elif record["kind"] == "ended":
            self.ended.add(record["key"])

    def _read_earlier_pass(self, record: Record, now: int) -> None:
        key = record.get("key", "")
        if record["kind"] == "started":
            self.finished.discard(key)
        elif record["kind"] == "returned" and record["memory"].get("environ"):
            self.environ[key] = {"environ": record["memory"]["environ"]}
        elif record["kind"] == "ended" and record["succeeded"]:
            self._read_success(key, record, now)
        elif record["kind"] == "ended":
            if record["changed"]:
                self.unreported.add(record["identity"])
            if record["half_done"]:
                self.half_done.add(record["identity"])

    def _read_success(self, key: str, record: Record, now: int) -> None:
        self.unreported.discard(record["identity"])
        self.half_done.discard(record["identity"])
        if record["finished"]:
            self.finished.add(key)
        if record["changed"]:
            self.changed_at[key] = self._caught_up_at[record["identity"]] = now
        # A state that did nothing may have been kept from acting by an earlier failure, or by lacking a requisite
        # that Jinja adds later.
        elif not record["after_failure"]:
            self._caught_up_at[record["identity"], record["requisites"]] = now
