"""The guest's side of the calls in SLS files, on Salt's real loader."""

import io
import json
import os

import pytest
import salt.loader

from packer_salt import hooks, run, values
from packer_salt.ssh import agent_commands, ssh_answers

MODULE = """
    def count():
        __context__["calls"] = __context__.get("calls", 0) + 1
        return __context__["calls"]

    def pillars():
        return [__pillar__.get("word"), __opts__["pillar"].get("word"), __salt__["pillar.get"]("word")]

    def set_grain(value, fail=False):
        __grains__["rack"] = value
        if fail:
            raise ValueError("too late")
"""
APPLY = {"kind": ssh_answers.APPLY, "args": ["states.tgz"], "kwargs": {}}


def call(function, *args, **more):
    return {"kind": ssh_answers.FUNCTION, "function": function, "args": args, "kwargs": {}, **more}


class Host(io.StringIO):
    """Takes the answers, and stores the next call after each."""

    def __init__(self, calls):
        super().__init__()
        self.calls = list(calls)
        self.flush()

    def flush(self):
        if self.calls:
            with open(run.path(run.CALL_FILE), "w") as file:
                json.dump(values.encode(self.calls.pop(0)), file)


@pytest.fixture
def serve(opts, write):
    write({"extmods/modules/probe.py": MODULE})
    opts["pillar"] = {}
    if hooks.needed("real-pillar"):
        hooks.get("real-pillar").set(False)

    def answers_to(*calls):
        # Plain files stand in for the pipes: the first has a byte for each call after the first.
        with open(agent_commands.ASKED, "w") as asked:
            asked.write("." * (len(calls) - 1))
        host = Host(calls)
        assert ssh_answers.serve(salt.loader.minion_mods(opts), host) == APPLY
        assert os.path.getsize(agent_commands.ANSWERED) == len(calls) - 1
        return [json.loads(line, object_hook=values.decode_object) for line in host.getvalue().splitlines()]

    return answers_to


def test_calls_share_their_modules_and_go_on_after_an_error(serve):
    lookups = [{"kind": ssh_answers.LOOKUP, "function": name} for name in ("probe.count", "probe.none")]
    answers = serve(call("probe.count"), call("probe.none"), *lookups, call("probe.count"), APPLY)
    assert "'probe.none' is not available" in answers.pop(1)["error"]
    assert answers == [{"value": 1}, {"value": True}, {"value": False}, {"value": 2}]


def test_a_pillar_lasts_until_the_next_one(serve):
    ask = call("probe.pillars")
    answers = serve(ask, dict(ask, pillar={"word": "a"}), ask, dict(ask, pillar={"word": "b"}), APPLY)
    assert [answer["value"] for answer in answers] == [[None, None, ""], ["a"] * 3, ["a"] * 3, ["b"] * 3]


def test_the_context_outlasts_a_change_of_the_pillar(serve):
    answers = serve(call("probe.count", pillar={"word": "a"}), call("probe.count", pillar={"word": "b"}), APPLY)
    assert answers == [{"value": 1}, {"value": 2}]


def test_grains_come_back_when_they_change_and_outlast_a_new_pillar(serve):
    first, same, later, failed = serve(
        call("probe.set_grain", "r1"),
        call("probe.set_grain", "r1"),
        call("grains.get", "rack", pillar={"word": "a"}),
        call("probe.set_grain", "r2", True),
        APPLY,
    )
    assert (first["grains"]["rack"], same, later) == ("r1", {"value": None}, {"value": "r1"})
    assert (failed["grains"]["rack"], failed["error"]) == ("r2", "probe.set_grain: ValueError: too late")


def test_it_exits_when_the_agent_has_no_more_calls(serve):
    with pytest.raises(SystemExit):
        serve(call("probe.count"))
