import io
import logging
import sys

import pytest

from packer_salt import run
from packer_salt.output import aggregate, log


@pytest.fixture
def start_log(plugin, monkeypatch):
    """Return a function that makes our handlers those of the root logger."""
    level = logging.root.level

    def start(keep_console=False, others=(), **levels):
        monkeypatch.setattr(logging.root, "handlers", list(others))
        logging.root.handlers += log.handlers(run.channel(), run.settings().excerpt_pattern, keep_console, **levels)

    yield start
    logging.root.setLevel(level)


def test_only_warnings_and_errors_are_sent(start_log, plugin):
    start_log()
    logging.info("chatter")
    logging.warning("number %d\n", 1)
    logging.error("it broke", exc_info=KeyError("key"))
    # Salt hands the records from its startup to each handler, whatever its level.
    logging.root.handlers[0].handle(logging.makeLogRecord({"levelno": logging.DEBUG, "msg": "early"}))
    assert plugin.values("log") == [
        {"level": "warning", "message": "number 1"},
        {"level": "error", "message": "it broke\nKeyError: 'key'"},
    ]


@pytest.mark.parametrize(
    "logged, warnings, entries",
    [
        ("stdout: hidden", [], []),
        ("output: hidden", [], []),
        ("stderr: cause", ["stderr: cause"], []),
        ("failed\n\n---\npassword: hush\n---", ["failed"], ["[ERROR   ] failed"]),
    ],
)
def test_a_commands_output_and_a_files_lines_are_left_out(start_log, plugin, logged, warnings, entries):
    start_log(file_level="info")
    logging.error(logged)
    assert [entry["message"] for entry in plugin.values("log")] == warnings
    assert plugin.values("log-file-entry") == entries


def test_a_files_lines_are_left_out_although_they_start_in_the_middle_of_a_long_error(start_log, plugin):
    start_log()
    logging.error("x" * 3000 + "\n---\n" + "y" * 9000 + "\npassword: hush")
    assert plugin.values("log")[0]["message"] == "x" * 3000


def test_the_lines_of_a_pillar_file_that_fails_to_render_are_left_out(start_log, minion, plugin, write):
    write({"pillar/top.sls": "base: {'*': [db]}", "pillar/db.sls": "password: hush\nhost: {{ nowhere }}\n"})
    start_log(file_level="warning")
    minion.render("")
    for kind in ("log", "log-file-entry"):
        logged = "\n".join(plugin.texts(kind))
        assert "'nowhere' is undefined" in logged and "hush" not in logged


def test_a_long_warning_keeps_both_ends(start_log, plugin):
    start_log()
    logging.warning("start %s end", "x" * 100000)
    message = plugin.values("log")[0]["message"]
    assert message.startswith("start x") and message.endswith("x end") and len(message) < log.MESSAGE_LIMIT + 50


@pytest.mark.parametrize("keep_console, shown", [(True, "[ERROR   ] it broke\n"), (False, "")])
def test_salts_console_is_silent_unless_the_user_has_asked_for_it(start_log, monkeypatch, keep_console, shown):
    monkeypatch.setattr(sys, "stderr", io.StringIO())
    start_log(keep_console, others=[logging.StreamHandler(sys.stderr)])
    logging.error("it broke")
    assert sys.stderr.getvalue() == shown


def test_the_result_of_a_failed_state_is_not_repeated_as_an_error(start_log, minion, plugin):
    start_log(file_level="warning")
    minion.apply("broken: {test.fail_without_changes: [{comment: the cause}]}")
    assert plugin.values("state")[0]["comment"] == "the cause"
    assert plugin.values("log") == plugin.values("log-file-entry") == []


def test_log_file_has_nothing_from_a_state_with_no_log(start_log, minion, plugin, settings):
    settings(log_file="warning")
    start_log(file_level="warning")
    minion.apply("""
        quiet: {cmd.run: [{name: quiet-marker}, {no_log: true}]}
        loud: {cmd.run: [{name: loud-marker}]}
    """)
    logged = "\n".join(text for kind, text in plugin.messages() if kind.startswith("log-file"))
    assert "loud-marker" in logged and "quiet-marker" not in logged


@pytest.mark.parametrize(
    "own, after_aggregation, warns",
    [
        ({}, {"__agg__": True, "pkgs": ["two"]}, True),
        ({}, {"__agg__": True, "sources": [{"two": "salt://two.deb"}]}, True),
        ({}, {"__agg__": True, "pkgs": ["one", "two"]}, False),
        ({}, {"__agg__": True, "pkgs": [{"one": "1.0"}, "two"]}, False),
        ({}, {"__agg__": True}, False),
        ({}, {"pkgs": ["two"]}, False),
        ({"pkgs": ["three"]}, {"__agg__": True, "pkgs": ["three", "two"]}, False),
        ({"state": "pip"}, {"__agg__": True, "pkgs": ["two"]}, False),
    ],
)
def test_a_package_that_state_aggregate_drops_gets_a_warning(caplog, own, after_aggregation, warns):
    low = {"state": "pkg", "__id__": "first", "name": "one", **own}
    with aggregate.watching(low):
        low.update(after_aggregation)
    assert ('skip the package of the state "first"' in caplog.text) == warns
