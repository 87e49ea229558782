"""Reduces the states' results to what the plugin needs, and shortens whatever could be huge."""

from typing import Any, Dict, Iterator, List, Optional

from packer_salt import missing
from packer_salt.wire import clip

# The most characters in a comment, a name or an error, and in the stdout or stderr of a failed command.
TEXT_LIMIT = 256 << 10
OUTPUT_LIMIT = 32 << 10

# Each state's id, SLS and triggers, by its tag. Salt's result lacks these if the state's function was not found.
known: Dict[str, Dict[str, Any]] = {}
# For a state that runs others, as state.sls does: the reduced results of those that have failed, by the outer tag.
failed_within: Dict[str, List[Dict[str, Any]]] = {}


def is_under_way(result: Dict[str, Any]) -> bool:
    """Return whether this is the placeholder result of a parallel state that is still running."""
    return result.get("result") is None and "in a separate process" in str(result.get("comment"))


def identity(tag: str) -> Dict[str, Any]:
    return dict({key: _text(value, TEXT_LIMIT) for key, value in known[tag].items()}, __tag__=tag)


def slim_result(returned: Any) -> Any:
    if not isinstance(returned, dict):
        return _text(returned, TEXT_LIMIT)
    return {tag: slim_state(tag, state) if isinstance(state, dict) else state for tag, state in returned.items()}


def slim_state(tag: str, state: Dict[str, Any]) -> Dict[str, Any]:
    """Return a state's result. Of its changes, keep only the packages and both ends of a failed command's output."""
    state = {**known.get(tag, {}), **state}
    names = ("__id__", "__sls__", "__which__", "__triggers__", "name", "warnings", "duration")
    slim = {key: _text(state.get(key), TEXT_LIMIT) for key in names}
    comment = state.get("comment")
    if isinstance(comment, list):
        comment = "\n".join(map(str, comment))
    elif isinstance(comment, str) and missing.reasons.get(comment):
        comment = comment.rstrip() + missing.reasons[comment]
    # Salt reports only that a nested run has failed, so add the states that failed in it.
    within = failed_within.get(tag, []) if state.get("result") is False else []
    for inner in within:
        comment = f"{comment}\nWithin it, {inner['__id__']} has failed: {inner['comment']}"
    slim["comment"] = _text(comment, TEXT_LIMIT)
    slim.update({key: state[key] for key in ("result", "__run_num__", "__replayed__") if key in state})

    changes = state.get("changes")
    command = _command(changes) if state.get("result") is False else None
    if within and not command:
        slim["changes"] = next((inner["changes"] for inner in within if _command(inner["changes"])), {})
    elif command:
        slim["changes"] = {key: _text(command.get(key), OUTPUT_LIMIT) for key in ("retcode", "stdout", "stderr")}
    else:
        slim["changes"] = {"changed": True} if changes else {}
    # A result from before a reboot has already been reduced, and has its packages under this key.
    slim["__packages__"] = state.get("__packages__") or list(_packages(tag, state))
    return slim


def _command(changes: Any) -> Optional[Dict[str, Any]]:
    """Return the part of a state's changes that has a command's exit code and output. module.run nests it."""
    for found in [changes, *changes.values()] if isinstance(changes, dict) else []:
        if isinstance(found, dict) and ("stdout" in found or "stderr" in found or "retcode" in found):
            return found
    return None


def _packages(tag: str, state: Dict[str, Any]) -> Iterator[Dict[str, str]]:
    changes = state.get("changes")
    if state.get("result") is None or not isinstance(changes, dict):
        return
    if tag.startswith("pkg_|-") and not tag.endswith(("_|-held", "_|-unheld")):
        yield from _versions(changes)
    elif tag.startswith("module_|-"):
        for key, returned in changes.items():
            # The older form of module.run has the function as its name.
            if str(state.get("name") if key == "ret" else key).startswith("pkg."):
                yield from _versions(returned)
            elif isinstance(returned, dict):
                for inner_tag, inner in returned.items():
                    yield from _packages(str(inner_tag), inner) if isinstance(inner, dict) else []


def _versions(changes: Any) -> Iterator[Dict[str, str]]:
    for name, change in changes.items() if isinstance(changes, dict) else []:
        if not isinstance(change, dict):
            continue
        if "old" not in change or "new" not in change:
            # pkg.purged has `removed` and `installed`.
            yield from _versions(change)
            continue
        # With `hold: True`, Salt appends dpkg's selection, "install" or "hold", to the version as another line.
        old, new = (str(change[key] or "").split("\n")[0] for key in ("old", "new"))
        old, new = ("" if version in ("install", "hold") else version for version in (old, new))
        if old != new:
            yield {"name": str(name), "old": old, "new": new}


def _text(value: Any, limit: int) -> Any:
    if isinstance(value, list):
        return [_text(item, limit) for item in value]
    return None if value is None else clip(str(value), limit)
