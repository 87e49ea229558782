"""Adds the reason why an execution module did not load to the errors of the states that needed it.

Salt knows the reason, but reports only that the state function was not found. The Go package `advice` then reads
the error, with our addition, and suggests what to install. It does the same for a command that finds no salt-call.
"""

import re
from typing import Dict

from packer_salt import run
from packer_salt.salt_types import Loader, Result, Returned

# How the shells and sudo say that there is no salt-call.
_NO_SALT_CALL = re.compile(r"\bsalt-call: (command |inaccessible or )?not found")

# Maps a failed state's comment to the text to append to it.
reasons: Dict[str, str] = {}


def explain_state(functions: Loader, result: Result) -> None:
    comment = result.get("comment")
    if result.get("result") is False and isinstance(comment, str):
        reasons[comment] = _reason(functions, comment)
        changes = result.get("changes")
        if _NO_SALT_CALL.search(f"{comment} {changes.get('stderr') if isinstance(changes, dict) else ''}"):
            reasons[comment] += "\nThere is no salt-call on the command's PATH"


def explain_errors(functions: Loader, returned: Returned) -> None:
    """Append the reasons to the list of errors that a state function returns when no state could run."""
    if isinstance(returned, list):
        returned[:] = [error + _reason(functions, error) if isinstance(error, str) else error for error in returned]


def _reason(functions: Loader, text: str) -> str:
    matches = (re.search(pattern, text) for pattern in run.settings().missing_patterns)
    match = next(filter(None, matches), None)
    if not match:
        return ""
    module = match.group(1)
    # The state module mysql_user needs the execution module mysql. Asking for a function makes Salt try to load that.
    for name in (module, module.split("_")[0]):
        if f"{name}.packer_probe" not in functions and functions.missing_modules.get(name):
            reason = str(functions.missing_modules[name])
            return "" if reason in text else f"\nThe module {name} did not load: {reason}"
    return ""
