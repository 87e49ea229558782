"""Shows the output of a command with `use_vt: True` while it runs, line by line, so that the plugin can mask it."""

import re
from typing import Any, Callable

from packer_salt import hooks, run
from packer_salt.output import log
from packer_salt.salt_types import Returned, Terminal
from packer_salt.wire import clip

# The most characters of a line that are shown.
_LINE_LIMIT = 4 << 10


def show_output() -> None:
    hooks.wrap("terminal", _open_terminal)


def _open_terminal(usual: Callable[..., None], terminal: Terminal, *args: Any, **kwargs: Any) -> None:
    # With True, Salt would write to its own stdout and stderr.
    streams = {name: _Lines() for name in ("stream_stdout", "stream_stderr") if kwargs.get(name) is True}
    usual(terminal, *args, **{**kwargs, **streams})
    close_terminal = terminal.close

    def close(*args: Any, **kwargs: Any) -> Returned:
        for stream in streams.values():
            stream.close()
        return close_terminal(*args, **kwargs)

    terminal.close = close


class _Lines:
    def __init__(self) -> None:
        self.unfinished = ""

    def write(self, text: str) -> None:
        # A progress bar ends its lines with a carriage return alone.
        *lines, self.unfinished = re.split(r"[\r\n]", self.unfinished + text)
        for line in lines:
            if line.strip() and not log.muted:
                run.channel().send("note", "    " + clip(line, _LINE_LIMIT))

    def flush(self) -> None:
        """Keep an unfinished line back, since it may end in half a secret."""

    def close(self) -> None:
        self.write("\n")
