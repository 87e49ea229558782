"""Tells the plugin about a run, in the messages that the Go package `wire` describes."""

import contextlib
import json
import os
from typing import Any, Dict, Iterator

import salt.state

# With its header, a message stays within the 512 bytes that every pipe writes in one piece.
PART = 470


class Channel:
    """Sends messages to the plugin."""

    def __init__(self, token: str, descriptor: int) -> None:
        self.token = token
        self.descriptor = os.dup(descriptor)
        if descriptor > 2:
            os.close(descriptor)

    def send(self, kind: str, text: str) -> None:
        for start in range(0, len(text), PART):
            more = "+" if start + PART < len(text) else ""
            message = f"@@{self.token} {kind}{more} {text[start : start + PART]}\n"
            os.write(self.descriptor, message.encode("ascii", "replace"))

    def send_json(self, kind: str, value: Any) -> None:
        self.send(kind, json.dumps(value, separators=(",", ":"), default=str, skipkeys=True))


@contextlib.contextmanager
def announcing(channel: Channel) -> Iterator[None]:
    """Send each state's result as it ends, as far as this Salt's internals allow."""
    event = getattr(salt.state.State, "event", None)

    def announce(self: Any, state: Any, *args: Any, **kwargs: Any) -> Any:
        with contextlib.suppress(Exception):
            # A parallel state is announced when it starts, without a result.
            if not (state["result"] is None and "in a separate process" in str(state["comment"])):
                channel.send_json("state", dict(slim_state(state), comment=None, changes=changed(state)))
        return event(self, state, *args, **kwargs) if event else None

    salt.state.State.event = announce
    try:
        yield
    finally:
        salt.state.State.event = event


def slim_result(returned: Any) -> Any:
    if not isinstance(returned, dict):
        return returned
    return {key: slim_state(state) if isinstance(state, dict) else state for key, state in returned.items()}


def slim_state(state: Dict[str, Any]) -> Dict[str, Any]:
    """Return a state's result without its changes, which can be huge, but for a failed command's output."""
    slim = {key: text(state.get(key)) for key in ("__id__", "__sls__", "name", "comment", "warnings", "duration")}
    slim.update({key: state[key] for key in ("result", "__run_num__") if key in state}, changes=changed(state))
    if state.get("result") is False and isinstance(state.get("changes"), dict):
        slim["changes"] = {key: text(state["changes"].get(key)) for key in ("stdout", "stderr")}
    return slim


def changed(state: Dict[str, Any]) -> Dict[str, bool]:
    return {"changed": True} if state.get("changes") else {}


def text(value: Any) -> Any:
    if isinstance(value, list):
        return [text(item) for item in value]
    return None if value is None else str(value)
