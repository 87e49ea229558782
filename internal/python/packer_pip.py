"""Runs pip so that no password in an address is on a command line, where every user of the guest could read it.

The arguments are the folder to install into, a JSON file that lists the requirements, and pip's options. pip itself
would pass addresses on to git, and to the second pip that installs the tools for building a package.
"""

import json
import os
import re
import runpy
import subprocess
import sys
import urllib.parse
from typing import Any, Dict, List, Tuple

# These environment variables hold the second pip's script and arguments, and what git's credential helper prints.
_ARGUMENTS = "PACKER_PIP_ARGUMENTS"
_LOGIN = "PACKER_GIT_LOGIN"

_ANSWER = f"printenv {_LOGIN}"
# A login without a password is either a user whose password the guest's own helpers know, or a token.
_ASK_GUEST_FIRST = f"(cat; {_ANSWER}) | GIT_CONFIG_PARAMETERS= git credential fill || ({_ANSWER}; echo password=)"

_ADDRESS = re.compile(r"(?P<scheme>https?://)(?:(?P<login>[^/]*)@)?(?P<host>[^/]+)(?P<path>.*)", re.IGNORECASE)

Command = Tuple[List[str], Dict[str, str]]


class _Git:
    """Moves the login from git's arguments into a credential helper.

    After a clone, pip fetches, checks out and updates submodules without naming the address again. So the login
    applies until the next address.
    """

    def __init__(self) -> None:
        self.options: List[str] = []
        self.variables: Dict[str, str] = {}

    def command(self, args: List[str]) -> Command:
        rest = [self._take_login(arg) for arg in args[1:]]
        return [args[0], *self.options, *rest], self.variables

    def _take_login(self, arg: str) -> str:
        address = _ADDRESS.fullmatch(arg)
        if not address:
            return arg
        self.options, self.variables = [], {}
        server = address["scheme"] + address["host"]
        if address["login"]:
            user, colon, password = map(urllib.parse.unquote, address["login"].partition(":"))
            helper = f"credential.{server}.helper="
            # The empty helper turns off the guest's own, which might save the password in the image.
            self.options = ["-c", helper, "-c", f"{helper}!f() {{ {_ANSWER if colon else _ASK_GUEST_FIRST}; }}; f"]
            self.variables = {_LOGIN: f"username={user}" + (f"\npassword={password}" if colon else "")}
        return server + address["path"]


_git = _Git()


def _without_passwords(args: List[str]) -> Command:
    """Return the command to run instead of args, and the environment variables that it needs."""
    if args[0] == "git":
        return _git.command(args)
    if args[0] == sys.executable and args[2:3] == ["install"]:
        return [sys.executable, __file__], {_ARGUMENTS: json.dumps(args[1:])}
    return args, {}


class _Popen(subprocess.Popen):  # type: ignore[type-arg]  # Before Python 3.9, Popen takes no type argument.
    def __init__(self, args: Any, *more: Any, **options: Any) -> None:
        if isinstance(args, list):
            args, variables = _without_passwords(args)
            if variables:
                options["env"] = {**(options.get("env") or os.environ), **variables}
        super().__init__(args, *more, **options)


def main() -> None:
    subprocess.Popen = _Popen  # type: ignore[misc]
    if _ARGUMENTS in os.environ:
        sys.argv = json.loads(os.environ.pop(_ARGUMENTS))
        runpy.run_path(sys.argv[0], run_name="__main__")
        return
    # With another sys.prefix, pip acts as in a virtual environment that sees Salt's packages: it does not install Salt
    # again, and removes nothing outside.
    _, sys.prefix, requirements, *options = sys.argv
    with open(requirements, encoding="utf-8") as file:
        sys.argv = ["pip", "install", "--prefix", sys.prefix, *options, *json.load(file)]
    runpy.run_module("pip", run_name="__main__")


if __name__ == "__main__":
    main()
