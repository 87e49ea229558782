import pytest

from packer_salt.output import results

CMD = "cmd_|-a_|-a_|-run"
PKG = "pkg_|-a_|-a_|-installed"
MODULE = "module_|-a_|-a_|-run"
OUTPUT = {"retcode": "3", "stdout": "out", "stderr": "err"}
INSTALLED = {"vim": {"old": "", "new": "9"}}
VIM = [{"name": "vim", "old": "", "new": "9"}]


@pytest.mark.parametrize(
    "result, changes, kept",
    [
        (True, {}, {}),
        (True, {"diff": "a secret"}, {"changed": True}),
        (True, OUTPUT, {"changed": True}),
        (False, {"diff": "a secret"}, {"changed": True}),
        (False, dict(OUTPUT, pid=7, retcode=3), OUTPUT),
        # module.run nests the command's result.
        (False, {"cmd.run_all": OUTPUT}, OUTPUT),
        (False, "no mapping", {"changed": True}),
    ],
)
def test_of_the_changes_only_a_failed_commands_output_is_kept(result, changes, kept):
    assert results.slim_state(CMD, {"result": result, "changes": changes})["changes"] == kept


def test_huge_texts_keep_both_ends():
    text = "first" + "x" * 1000000 + "last"
    slim = results.slim_state(CMD, {"result": False, "comment": text, "name": text, "changes": {"stdout": text}})
    for short, limit in [
        (slim["comment"], results.TEXT_LIMIT),
        (slim["name"], results.TEXT_LIMIT),
        (slim["changes"]["stdout"], results.OUTPUT_LIMIT),
        (results.slim_result([text])[0], results.TEXT_LIMIT),
    ]:
        start, end = short.split(f" [{len(text) - limit} characters left out] ")
        assert start.startswith("first") and end.endswith("last") and len(start + end) == limit


@pytest.mark.parametrize("comment, text", [("one", "one"), (["one", 2], "one\n2"), (None, "")])
def test_a_comment_becomes_text(comment, text):
    assert results.slim_state(CMD, {"comment": comment})["comment"] == text


@pytest.mark.parametrize(
    "tag, state, packages",
    [
        (PKG, {"changes": INSTALLED}, VIM),
        (PKG, {"changes": INSTALLED, "result": False}, VIM),
        (PKG, {"changes": INSTALLED, "result": None}, []),
        (PKG, {"changes": {"vim": {"old": "9", "new": "9"}}}, []),
        # With hold: True, Salt adds dpkg's selection to the versions.
        (PKG, {"changes": {"vim": {"old": "\ninstall", "new": "9\nhold"}}}, VIM),
        (PKG, {"changes": {"vim": {"old": "install", "new": "hold"}}}, []),
        ("pkg_|-a_|-a_|-held", {"changes": INSTALLED}, []),
        ("pkg_|-a_|-a_|-purged", {"changes": {"installed": INSTALLED, "removed": {}}}, VIM),
        ("pip_|-a_|-a_|-installed", {"changes": INSTALLED}, []),
        (MODULE, {"changes": {"pkg.install": INSTALLED}}, VIM),
        (MODULE, {"name": "pkg.install", "changes": {"ret": INSTALLED}}, VIM),
        (MODULE, {"changes": {"pip.install": INSTALLED}}, []),
        (MODULE, {"changes": {"state.sls": {PKG: {"result": True, "changes": INSTALLED}}}}, VIM),
    ],
)
def test_packages_are_found_in_the_changes(tag, state, packages):
    assert results.slim_state(tag, {"result": True, **state})["__packages__"] == packages


def test_the_mark_of_failhard_is_no_state():
    assert list(results.slim_result({CMD: {"result": False}, "__FAILHARD__": True})) == [CMD]


def test_a_result_from_before_a_reboot_keeps_what_requisites_and_the_report_need():
    part = {"result": False, "changes": {}, "low": {"state": "s", "__id__": "i", "name": 1, "fun": "f", "key": "hush"}}
    result = {"result": True, "changes": INSTALLED, "duration": 1.5, "skip_watch": True, "sub_state_run": [part]}
    kept = results.for_replay(PKG, result)
    assert (kept["result"], kept["changes"], kept["duration"]) == (True, {"changed": True}, 1.5)
    assert kept["skip_watch"] and kept["__replayed__"]
    assert kept["sub_state_run"][0]["low"] == {"state": "s", "__id__": "i", "name": "1", "fun": "f"}
    assert kept["sub_state_run"][0]["result"] is False
    assert results.slim_state(PKG, kept)["__packages__"] == VIM


def test_each_state_has_a_name_of_its_own(minion, plugin):
    minion.apply("""
        alone: test.nop
        several:
          test.nop: [{names: [one, two]}]
        web:
          test.nop: []
          fiel.managed: []
        quiet:
          test.nop: [{names: [hush-1, hush-2]}, {no_log: true}]
    """)
    assert sorted((state["__id__"], state["__which__"], state["__sls__"]) for state in plugin.values("state")) == [
        ("alone", "", "main"),
        ("quiet", "#1", "main"),
        ("quiet", "#2", "main"),
        ("several", "one", "main"),
        ("several", "two", "main"),
        ("web", "fiel.managed", "main"),
        ("web", "test.nop", "main"),
    ]


def test_a_nested_run_gets_the_comment_and_output_of_the_state_that_failed_in_it(minion, plugin, write):
    write({"salt/inner.sls": "inner: {cmd.run: [{name: 'echo cause >&2; exit 4'}]}"})
    returned = minion.apply("outer: {module.run: [{state.sls: [{mods: inner}]}]}")
    [outer] = results.slim_result(returned).values()
    assert "\nWithin it, inner has failed: Command" in outer["comment"]
    assert outer["changes"] == {"retcode": "4", "stdout": "", "stderr": "cause"}
    assert [state["__id__"] for state in plugin.values("running")] == ["outer"]
    assert [(state["__id__"], state["__nested__"]) for state in plugin.values("state")] == [
        ("inner", True),
        ("outer", False),
    ]
