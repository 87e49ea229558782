"""Sends the states' results to the plugin, without what could be huge."""

import contextlib
from typing import Any, Callable, Dict, Iterator

from packer_salt import hooks, missing, run
from packer_salt.wire import clip

# The characters that are kept of a comment, a name or an error, and of each stream of a failed command.
TEXT_LIMIT = 256 << 10
OUTPUT_LIMIT = 32 << 10


def is_under_way(result: Dict[str, Any]) -> bool:
    """This is what Salt has of a parallel state until that has ended."""
    return result.get("result") is None and "in a separate process" in str(result.get("comment"))


@contextlib.contextmanager
def announcing() -> Iterator[None]:
    """Send each state's result as it ends."""
    active = True

    def announce(event: Callable[..., Any], state: Any, result: Any, *args: Any, **kwargs: Any) -> Any:
        if active and not is_under_way(result):
            missing.explain_state(state.functions, result)
            slim = slim_state(result)
            run.channel().send_json("state", slim if slim.get("result") is False else dict(slim, comment=None))
        return event(state, result, *args, **kwargs)

    hooks.wrap("state-ends", announce)
    try:
        yield
    finally:
        active = False


def slim_result(returned: Any) -> Any:
    if not isinstance(returned, dict):
        return _text(returned, TEXT_LIMIT)
    return {key: slim_state(state) if isinstance(state, dict) else state for key, state in returned.items()}


def slim_state(state: Dict[str, Any]) -> Dict[str, Any]:
    """Return a state's result without its changes, but for both ends of a failed command's output."""
    slim = {key: _text(state.get(key), TEXT_LIMIT) for key in ("__id__", "__sls__", "name", "warnings", "duration")}
    comment = state.get("comment")
    if isinstance(comment, list):
        comment = "\n".join(map(str, comment))
    elif isinstance(comment, str) and missing.reasons.get(comment):
        comment = comment.rstrip() + missing.reasons[comment]
    slim["comment"] = _text(comment, TEXT_LIMIT)
    slim.update({key: state[key] for key in ("result", "__run_num__", "__replayed__") if key in state})
    changes = state.get("changes")
    if state.get("result") is False and isinstance(changes, dict):
        slim["changes"] = {key: _text(changes.get(key), OUTPUT_LIMIT) for key in ("stdout", "stderr")}
    else:
        slim["changes"] = {"changed": True} if changes else {}
    return slim


def _text(value: Any, limit: int) -> Any:
    if isinstance(value, list):
        return [_text(item, limit) for item in value]
    return None if value is None else clip(str(value), limit)
