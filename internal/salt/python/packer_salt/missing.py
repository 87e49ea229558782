"""Finds out why a module did not load. Salt knows, but tells only of the state module that needed it."""

import re
from typing import Any, Dict

# Salt's messages for a state function, and for an execution function in Jinja or module.run.
_MISSING = re.compile(r"State '(\w+)\.\w+' was not found|(?:has no attribute '|Unavailable function: )(\w+)")

# What to add to a state's comment, by that comment.
reasons: Dict[str, str] = {}


def explain_state(functions: Any, result: Dict[str, Any]) -> None:
    comment = result.get("comment")
    if result.get("result") is False and isinstance(comment, str):
        reasons[comment] = _reason(functions, comment)


def explain_errors(functions: Any, returned: Any) -> None:
    """Add to the errors that a state function has returned in place of states."""
    if isinstance(returned, list):
        returned[:] = [error + _reason(functions, error) if isinstance(error, str) else error for error in returned]


def _reason(functions: Any, text: str) -> str:
    match = _MISSING.search(text)
    if not match:
        return ""
    module = match.group(1) or match.group(2)
    # The state module mysql_user needs the execution module mysql. Asking for a function makes Salt try to load that.
    for name in (module, module.split("_")[0]):
        if f"{name}.packer_probe" not in functions and functions.missing_modules.get(name):
            reason = str(functions.missing_modules[name])
            return "" if reason in text else f"\nThe module {name} did not load: {reason}"
    return ""
