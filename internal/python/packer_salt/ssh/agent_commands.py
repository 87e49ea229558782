"""Runs salt-ssh's commands for packer_agent.py, and keeps the step's salt-call waiting between its calls.

That salt-call reads each call from run.CALL_FILE, and prints the answer; see ssh_answers.py. Two named pipes each carry
one byte to say whose turn it is. This module does not import Salt.
"""

import contextlib
import os
import select
import subprocess
import tempfile
from typing import IO, Optional

from packer_salt import run
from packer_salt.typed_dict import TypedDict

# A command that starts with this word is not for the shell. It tells the waiting salt-call to read its next call.
NEXT_CALL = "packer_next_call"
ASKED, ANSWERED = run.path("asked"), run.path("answered")


class Reply(TypedDict):
    status: int
    stdout: str
    stderr: str


class _Command:
    def __init__(self, text: str, private: str) -> None:
        # Collect the output in files. Reading a pipe would hang if a daemon had inherited it.
        self.stdout, self.stderr = (tempfile.TemporaryFile(buffering=0, dir=private) for _ in range(2))
        self.process = subprocess.Popen(
            ["/bin/sh", "-c", text], stdin=subprocess.DEVNULL, stdout=self.stdout, stderr=self.stderr
        )

    def reply(self, status: int) -> Reply:
        """Return the output since the last reply."""
        status = status if status >= 0 else 128 - status
        return {"status": status, "stdout": _take_text(self.stdout), "stderr": _take_text(self.stderr)}


def _take_text(file: IO[bytes]) -> str:
    """Read the file and empty it. The command shares our position in it."""
    file.seek(0)
    text = file.read().decode("utf-8", "replace")
    file.seek(0)
    file.truncate()
    return text


def _new_pipe(path: str) -> int:
    with contextlib.suppress(FileNotFoundError):
        os.remove(path)
    os.mkfifo(path, 0o600)
    return os.open(path, os.O_RDWR)


class Commands:
    def __init__(self, private: str) -> None:
        """The folder `private` takes the commands' output."""
        self._private = private
        self._asked, self._answered = _new_pipe(ASKED), _new_pipe(ANSWERED)
        # The command that has last answered a call.
        self.salt_call: Optional[_Command] = None

    def run(self, text: str) -> Reply:
        """Return when the command has ended, or has answered a call and waits for the next."""
        if text.startswith(NEXT_CALL):
            assert self.salt_call
            command = self.salt_call
            os.write(self._asked, b".")
        else:
            command = _Command(text, self._private)
        while not select.select([self._answered], [], [], 0.01)[0]:
            if command.process.poll() is not None:
                return command.reply(command.process.returncode)
        os.read(self._answered, 1)
        self.salt_call = command
        return command.reply(0)

    def end_salt_call(self) -> None:
        """End the salt-call if it still waits, as it does after a render error."""
        os.close(self._asked)
        os.close(self._answered)
        if self.salt_call:
            self.salt_call.process.wait()
        self.salt_call = None

    def expect_new_salt_call(self) -> None:
        self.end_salt_call()
        # A salt-call that was killed may have left a byte in the old pipes.
        self._asked, self._answered = _new_pipe(ASKED), _new_pipe(ANSWERED)
