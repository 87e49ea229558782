"""The current run: its work folder in the guest, its settings, and its channel for messages to the plugin."""

import functools
import json
import os
from typing import Dict, List, Optional, Tuple

from packer_salt.settings import Settings, decode
from packer_salt.wire import Channel

_LASTING = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
WORK = os.path.dirname(_LASTING)
# These three files in WORK are for salt-ssh. This one holds the function call that an SLS file is making.
CALL_FILE = "packer_call.json"
# The Salt environments to take custom modules from. The host writes it once it knows them.
SALTENVS_FILE = "saltenvs.json"
# The environment variables that the agent was started with.
ENV_VARS_FILE = "environment.json"

# Whether a user has started this salt-call to debug a failed run; see rerun.py.
by_hand = False

_channel: Optional[Channel] = None


class Refusal(Exception):
    """The run cannot go on, and the message says what the user can do about it."""


def path(*names: str) -> str:
    """Return a path in the work folder. A file there is gone after a reboot."""
    return os.path.join(WORK, *names)


def lasting(*names: str) -> str:
    """Return a path in the one folder that is kept while the guest reboots. No secret may go there."""
    return os.path.join(_LASTING, *names)


@functools.lru_cache(maxsize=None)
def settings() -> Settings:
    """Return what Settings.Files of the Go package `minion` wrote, with the secret files where they are now."""
    with open(lasting("conf", "run.json"), encoding="utf-8") as file:
        return decode(json.load(file), locate_secret)


@functools.lru_cache(maxsize=None)
def secrets_folders() -> Tuple[str, str]:
    """Return the folder that the secrets were uploaded to, and the one that holds them now; see secrets.sh.

    Both are empty on Windows, on the host, and in a run without secrets.
    """
    if not os.path.exists(path("secrets-folders")):
        return "", ""
    with open(path("secrets-folders"), encoding="utf-8") as file:
        uploaded, now, _ = file.read().split("\n")
    return uploaded, now


def locate_secret(text: str) -> str:
    """Return the present path of a file that was uploaded to the secrets folder, and any other text as it is.

    Do not pass the result to os.path.realpath, which would turn it into a path on the guest's disk.
    """
    uploaded, now = secrets_folders()
    return now + text[len(uploaded) :] if uploaded and text.startswith(uploaded + "/") else text


def file_roots() -> Dict[str, List[str]]:
    """Return the block's roots by environment, or nothing if Salt may search others too."""
    start = path("") if settings().salt_ssh else ""
    return {env.name: [start + root for root in env.roots] for env in settings().environments}


def connect(pipe: Optional[str] = None) -> None:
    """Open the channel: a named pipe or another file, or else the descriptor that the guest's script passes on."""
    global _channel
    if pipe:
        descriptor = os.open(pipe, os.O_WRONLY)
    else:
        # Neither the copy nor the original may be inherited by the programs that states start.
        descriptor = os.dup(settings().channel)
        if settings().channel > 2:
            os.set_inheritable(settings().channel, False)
    _channel = Channel(settings().token, descriptor)


def connected() -> bool:
    """A parallel state on Windows or macOS runs in a new process, which has no channel."""
    return _channel is not None


def channel() -> Channel:
    assert _channel
    return _channel
