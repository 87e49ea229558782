"""Shows that the layers around Salt's states have the order that the comments in applying.py ask for."""

import pathlib
import re

import pytest

from packer_salt import applying, outcome, run

TWO_STATES = """
    first: test.succeed_with_changes
    second: test.succeed_without_changes
"""


@pytest.fixture
def reboot_after_first_state(monkeypatch, settings, plugin):
    """Tell our code, once, that the first state has asked for a reboot."""

    class Watch:
        def going_down(self):
            return False

        def asked(self):
            return bool(plugin.texts("state")) and not outcome.is_decided()

    monkeypatch.setattr(applying.reboot, "Watch", Watch)
    settings(watch_reboots=True, may_reboot=True)


def test_no_other_module_wraps_the_calls_of_states():
    direct = re.compile(r'wrap\(\s*"(state-call|state-ends|state-list|parallel-ends)"')
    sources = list(pathlib.Path(run.lasting("python")).rglob("*.py"))
    assert sources and [path.name for path in sources if direct.search(path.read_text())] == []


@pytest.mark.usefixtures("reboot_after_first_state")
def test_a_state_that_a_reboot_keeps_from_starting_is_neither_announced_nor_in_the_journal(minion, plugin):
    assert minion.apply(TWO_STATES) is applying.STOPPED
    assert [state["__id__"] for state in plugin.values("running")] == ["first"]
    assert [record["kind"] for record in plugin.values("journal")] == ["begin", "plan", "started", "returned", "ended"]
    assert pathlib.Path(run.path("outcome")).read_text() == "reboot\n"


def test_the_plugin_gets_the_results_as_the_tracker_has_corrected_them(minion, plugin):
    minion.apply("flaky: {test.configurable_test_state: [{result: false}, {changes: true}]}")
    minion.apply("flaky: {test.configurable_test_state: [{result: true}, {changes: false}]}")
    last = plugin.values("state")[-1]
    assert (last["result"], last["changes"]) == (True, {"changed": True})


def test_each_pass_tries_the_triggered_states_that_fail_but_no_handler_of_a_past_failure(minion, tmp_path):
    sls = f"""
        conf: {{cmd.run: [name: touch {tmp_path}/conf, creates: {tmp_path}/conf]}}
        on-change: {{cmd.run: [name: "false", onchanges: [conf]]}}
        watches: {{cmd.wait: [name: "false", watch: [conf]]}}
        listens: {{cmd.wait: [name: "false", listen: [conf]]}}
        flaky: {{cmd.run: [name: "test -e tried || ! touch tried", cwd: {tmp_path}]}}
        handler: {{cmd.run: [name: "false", onfail: [flaky]]}}
        quiet: test.nop
    """
    triggered = {"on-change", "watches", "listener_listens"}
    for failing in (triggered | {"flaky", "handler"}, triggered, triggered):
        states = minion.apply(sls).values()
        assert len(states) == 8
        assert {state["__id__"] for state in states if state["result"] is False} == failing


@pytest.mark.usefixtures("reboot_after_first_state")
def test_the_inner_layer_sees_only_the_calls_that_are_really_made(minion, plugin, monkeypatch):
    minion.apply(TWO_STATES)
    seen = []

    def call(usual, runner, low, *args, **kwargs):
        seen.append((low["__id__"], low["fun"]))
        return usual(runner, low, *args, **kwargs)

    monkeypatch.setattr(applying.traces, "wrappers", lambda: {"state-call": call})
    minion.apply(TWO_STATES)
    assert seen == [("first", "nop"), ("second", "succeed_without_changes")]
    replayed = plugin.values("state")[1]
    assert (replayed["__id__"], replayed["changes"], replayed["__replayed__"]) == ("first", {"changed": True}, True)
