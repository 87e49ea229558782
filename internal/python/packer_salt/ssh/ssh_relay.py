"""Carries calls from the host to the one salt-call that a step has in the guest.

salt-ssh starts it in its usual way, which also sends Salt and the modules. Each later call is a line in one ssh session
that stays open, and that the Go package `engine/ssh` serves.
"""

import copy
import json
import os
import subprocess
import tempfile
from typing import Optional, Tuple

from packer_salt import hooks, run, values
from packer_salt.salt_types import Connection, Pillar
from packer_salt.ssh import agent_commands, ssh_answers


def _guest_path(connection: Connection, name: str) -> str:
    return f"{os.path.dirname(connection.thin_dir)}/{name}"


def send_json(connection: Connection, name: str, value: object) -> None:
    """Write a file in the guest's private folder, by way of the host's cachedir."""
    with tempfile.NamedTemporaryFile("w", dir=connection.opts["cachedir"], encoding="ascii") as file:
        print(json.dumps(value), file=file, flush=True)
        connection.shell.send(file.name, _guest_path(connection, name))


class Relay:
    def __init__(self) -> None:
        self._session: Optional[subprocess.Popen[bytes]] = None
        # Whether a salt-call waits in the guest, and the pillar that it has, as JSON.
        self._waits, self._pillar = False, "{}"

    def start_anew(self) -> None:
        """Have the next call start a new salt-call. The agent then ends the one that may still wait."""
        self._waits, self._pillar = False, "{}"

    def send(self, connection: Connection, call: ssh_answers.Call, pillar: Pillar = None) -> Tuple[str, str, int]:
        """Return what salt-call prints for this call, and its exit status if it has ended. None keeps the pillar."""
        text = self._pillar if pillar is None else json.dumps(values.encode(pillar))
        encoded = values.encode(call if text == self._pillar else dict(call, pillar=pillar))
        printed = self._send_next(connection, encoded) if self._waits else _send_first(connection, encoded)
        self._waits, self._pillar = True, text
        return printed

    def _send_next(self, connection: Connection, call: object) -> Tuple[str, str, int]:
        if not self._session:
            command = f"{agent_commands.NEXT_CALL} {_guest_path(connection, run.CALL_FILE)}"
            words = hooks.get("ssh-words")(connection.shell, hooks.get("ssh-command")(connection.shell, command))
            self._session = subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._session.stdin and self._session.stdout
        self._session.stdin.write(json.dumps(call).encode("ascii") + b"\n")
        self._session.stdin.flush()
        line = self._session.stdout.readline()
        if not line.endswith(b"\n"):
            raise OSError(f"ssh has lost the plugin's proxy, and exited with status {self._session.wait()}")
        reply: agent_commands.Reply = json.loads(line)
        return reply["stdout"], reply["stderr"], reply["status"]


def _send_first(connection: Connection, call: object) -> Tuple[str, str, int]:
    send_json(connection, run.CALL_FILE, call)
    starting = copy.copy(connection)
    starting.argv, starting.wipe = list(ssh_answers.PLACEHOLDER_CALL), False
    stdout, stderr, status = starting.cmd_block()
    return stdout, stderr, status


relay = Relay()
