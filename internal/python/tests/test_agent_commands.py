"""The agent's side of the salt-call that waits between calls, with a shell script in its place."""

import pytest

from packer_salt.ssh.agent_commands import ANSWERED, ASKED, NEXT_CALL, Commands


def salt_call(each_call, at_end=":"):
    """Return a command that runs `each_call`, with the call's number in $n, and takes turns as ssh_answers.py does."""
    waits = 'printf . >&4; [ "$(dd bs=1 count=1 <&3 2>/dev/null)" ]'
    return f"exec 3<{ASKED} 4>{ANSWERED}; n=1; while {each_call}; {waits}; do n=$((n + 1)); done; {at_end}"


@pytest.fixture
def commands(tmp_path):
    commands = Commands(str(tmp_path))
    yield commands
    commands.end_salt_call()


def reply(status, stdout="", stderr=""):
    return {"status": status, "stdout": stdout, "stderr": stderr}


def test_each_reply_has_only_its_own_output_and_other_commands_run_between(commands):
    assert commands.run(salt_call("echo out $n; echo err $n >&2")) == reply(0, "out 1\n", "err 1\n")
    assert commands.run("echo other; exit 3") == reply(3, "other\n")
    assert commands.run(NEXT_CALL) == reply(0, "out 2\n", "err 2\n")


@pytest.mark.parametrize(("ending", "status"), [("exit 0", 0), ("exit 2", 2), ("kill -9 $$", 137)])
def test_a_call_that_ends_the_process_gets_its_status(commands, ending, status):
    commands.run(salt_call(f"echo $n; [ $n = 1 ] || {ending}"))
    assert commands.run(NEXT_CALL) == reply(status, "2\n")


def test_a_process_that_died_while_it_waited_leaves_nothing_for_the_next(commands, tmp_path):
    commands.run(salt_call(":"))
    commands.salt_call.process.kill()
    commands.salt_call.process.wait()
    assert commands.run(NEXT_CALL) == reply(137)
    commands.expect_new_salt_call()
    commands.run(salt_call(f"echo $n >>{tmp_path}/calls"))
    commands.expect_new_salt_call()
    assert (tmp_path / "calls").read_text() == "1\n"


def test_the_old_process_has_ended_before_a_new_one_starts(commands, tmp_path):
    commands.run(salt_call(":", at_end=f"sleep 0.05; echo ended >{tmp_path}/old"))
    commands.expect_new_salt_call()
    assert commands.run(f"cat {tmp_path}/old") == reply(0, "ended\n")
