import pytest

from packer_salt.passes.history import History

BEGIN = {"kind": "begin", "id": "guest"}
STARTED = {"kind": "started", "key": "a", "identity": "a"}


def ended(**fields):
    usual = {"succeeded": True, "changed": False, "after_failure": False, "half_done": False, "finished": True}
    return {"kind": "ended", "key": "a", "identity": "a", "requisites": "these", **usual, **fields}


def plan(scope):
    return {"kind": "plan", "scope": scope, "number": 0}


def after(*passes):
    """Return the history at the start of a new pass."""
    return History([*passes, []])


HALF_DONE = ended(succeeded=False, changed=True, half_done=True)


@pytest.mark.parametrize(
    "passes, holds",
    [
        pytest.param([[STARTED, ended()]], {"finished", "started_or_passed"}, id="succeeded"),
        pytest.param([[ended(finished=False)]], {"started_or_passed"}, id="skipped"),
        pytest.param([[STARTED, ended(succeeded=False)]], set(), id="failed"),
        pytest.param([[STARTED, ended(succeeded=False, changed=True)]], {"unreported"}, id="failed with changes"),
        pytest.param([[STARTED, HALF_DONE]], {"unreported", "half_done"}, id="half done"),
        pytest.param([[STARTED]], {"unreported", "started_or_passed"}, id="cut off"),
        pytest.param([[STARTED], [BEGIN]], {"unreported", "started_or_passed"}, id="cut off and not reached again"),
        pytest.param([[HALF_DONE], [STARTED, ended()]], {"finished", "started_or_passed"}, id="mended"),
        pytest.param([[ended()], [STARTED, ended(succeeded=False)]], set(), id="failed later"),
    ],
)
def test_what_is_known_of_a_state(passes, holds):
    history = after(*passes)
    sets = ("finished", "started_or_passed", "unreported", "half_done")
    assert {name for name in sets if "a" in getattr(history, name)} == holds


@pytest.mark.parametrize(
    "end, requisites_now, still_owed",
    [
        (ended(changed=True), "these", False),
        (ended(changed=True), "others", False),
        (ended(), "these", False),
        (ended(), "others", True),
        (ended(after_failure=True), "these", True),
        (ended(succeeded=False, changed=True), "these", True),
    ],
)
def test_a_change_is_owed_to_a_state_until_that_has_dealt_with_it(end, requisites_now, still_owed):
    history = after([ended(key="source", identity="source", changed=True), end])
    assert (history.changed_at["source"] > history.caught_up_at("a", requisites_now)) == still_owed


@pytest.mark.parametrize(
    "last, still_open", [(ended(succeeded=False), {"", "a"}), (ended(), {""}), ({"kind": "passed"}, set())]
)
def test_a_plan_is_open_until_its_run_has_succeeded(last, still_open):
    history = after([plan(""), plan("a"), last])
    assert set(history.open_plans) == still_open
    assert set(history.last_plans) == {("", 0), ("a", 0)}


def test_calls_are_replayed_only_within_the_pass_that_a_reboot_has_interrupted():
    calls = [{"kind": "returned", "key": "a", "call": "c", "memory": {"environ": {"N": n}}, "result": n} for n in "12"]
    records = [BEGIN, *calls, ended()]
    resumed, next_pass = History([records]), after(records)
    assert (resumed.resumes, resumed.has_earlier_pass, resumed.ended) == (True, False, {"a"})
    assert list(resumed.calls["c"]) == calls
    assert (next_pass.resumes, next_pass.has_earlier_pass, next_pass.ended) == (False, True, set())
    assert not next_pass.calls
    assert next_pass.environ == {"a": {"environ": {"N": "2"}}}
