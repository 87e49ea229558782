import pathlib
import sys

import pytest

from packer_salt import outcome, run, steps

# The exit status of the salt-call that runs in the visit's own process.
OWN_STATUS = 77


def decided():
    return pathlib.Path(run.path("outcome")).read_text().strip() if outcome.is_decided() else None


@pytest.fixture
def serve(settings, plugin, tmp_path, monkeypatch):
    """Return a function that serves a visit. A shell script, run in tmp_path, stands in for each new salt-call."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["salt-call"])
    monkeypatch.setattr(steps, "_SIGNAL_TIMEOUT", 0.05)
    settings(signal_prefix=str(tmp_path / "signal."), signals=["apply", "verify", "finish", "finish-and-reboot"])

    def serve_visit(known, script="exit 99"):
        settings(steps=known)
        monkeypatch.setattr(steps, "command", lambda: ["sh", "-c", f'step=$(cat "$0/step"); {script}', run.WORK])
        return steps.serve(lambda: OWN_STATUS)

    return serve_visit


@pytest.mark.parametrize(
    "known, status, phases",
    [
        (["finish"], 0, []),
        (["apply", "finish"], OWN_STATUS, ["states"]),
    ],
)
def test_a_simple_visit_starts_no_process_and_waits_for_nothing(serve, plugin, known, status, phases):
    assert serve(known) == status
    assert plugin.messages() == [("phase", phase) for phase in phases]
    assert decided() == known[-1]
    assert steps.applies() == bool(phases)


def test_the_plugin_chooses_further_steps_and_the_last_pass_gives_the_status(serve, plugin, tmp_path):
    script = """
        if [ $step = verify ]; then touch signal.finish; exit 5; fi
        if mkdir once; then touch signal.apply; exit 3; fi
        touch signal.verify; exit 4
    """
    assert serve(["apply"], script) == 4
    assert plugin.texts("phase") == ["states", "states", "verify"]
    assert plugin.texts("waiting") == ["3", "4", "5"]
    assert decided() == "finish"
    assert list(tmp_path.glob("signal.*")) == []


def test_a_killed_salt_call_has_the_status_that_a_shell_would_give(serve):
    assert serve(["apply"], "touch signal.finish; kill -9 $$") == 137


def test_a_step_that_has_paused_the_run_ends_the_visit(serve, plugin):
    assert serve(["apply"], 'echo pause >"$0/outcome"') is None
    assert decided() == "pause"
    assert plugin.texts("waiting") == []


def test_a_run_is_kept_for_the_user(serve, settings, tmp_path):
    settings(rerun_file=str(tmp_path / "rerun"))
    assert serve(["apply"], "touch signal.keep") is None
    assert decided() is None
    assert (tmp_path / "signal.keep").exists()


@pytest.mark.parametrize("signal", ["unknown", "keep"])
def test_a_signal_that_the_run_does_not_expect_is_no_answer(serve, signal):
    with pytest.raises(OSError, match="the plugin did not say how to go on"):
        serve(["apply"], f"touch signal.{signal}")


def test_secrets_that_a_pass_has_deleted_are_back_for_the_next(serve, settings, write, tmp_path):
    write({"secrets/pillar": "pillar ", "secrets/gpg/private/key": "key "})
    settings(pillar_file=str(tmp_path / "secrets/pillar"), keys_folder=str(tmp_path / "secrets/gpg"))
    serve(["apply", "verify", "finish"], "cat secrets/pillar secrets/gpg/private/key >>seen; rm -r secrets")
    assert (tmp_path / "seen").read_text() == "pillar key pillar key "
