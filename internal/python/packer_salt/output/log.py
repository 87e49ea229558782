"""Sends Salt's warnings and errors to the plugin, and shortens long entries in any log that the user has asked for."""

import logging
import os
import re
import sys
from typing import List, Optional

from packer_salt import hooks
from packer_salt.wire import Channel, clip

# The most characters in a warning or an error, and in an entry of the log for log_level or log_file.
MESSAGE_LIMIT = 4 << 10
LOG_LIMIT = 256 << 10
SILENT = 1000

# Messages with these prefixes are dropped, since Salt logs a failing command's output even with hide_output.
_COMMAND_OUTPUT = ("stdout: ", "output: ")

# This is true while a state with no_log runs.
muted = False


class _Sender(logging.Handler):
    def __init__(self, channel: Channel, excerpt: str) -> None:
        super().__init__(logging.WARNING)
        self.channel, self.excerpt = channel, excerpt

    def emit(self, record: logging.LogRecord) -> None:
        # Check the level, since Salt replays the records from its startup to every handler.
        if record.levelno < self.level or record.funcName == hooks.STATE_RESULT_LOGGER:
            return
        try:
            message = record.getMessage().rstrip()
            if record.exc_info and record.exc_info[1]:
                message += f"\n{type(record.exc_info[1]).__name__}: {record.exc_info[1]}"
            if not message.startswith(_COMMAND_OUTPUT):
                message = clip(re.sub(self.excerpt, "", message), MESSAGE_LIMIT)
                self.channel.send_json("log", {"level": record.levelname.lower(), "message": message})
        except Exception:
            self.handleError(record)


class _FileSender(logging.Handler):
    """Sends the log for log_file, without commands' output. That comes from the results, which respect hide_output."""

    def __init__(self, channel: Channel, excerpt: str, level: str) -> None:
        super().__init__(logging.getLevelName(level.upper()))
        self.channel, self.excerpt = channel, excerpt
        self.setFormatter(_ClippingFormatter(None))

    def emit(self, record: logging.LogRecord) -> None:
        if muted or record.levelno < self.level or record.funcName == hooks.STATE_RESULT_LOGGER:
            return
        try:
            if not record.getMessage().startswith((*_COMMAND_OUTPUT, "stderr: ")):
                self.channel.send_json("log-file-entry", re.sub(self.excerpt, "", self.format(record)))
        except Exception:
            self.handleError(record)


class _ClippingFormatter(logging.Formatter):
    def __init__(self, inner: Optional[logging.Formatter]) -> None:
        super().__init__()
        self.inner = inner or logging.Formatter("[%(levelname)-8s] %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        return clip(self.inner.format(record), LOG_LIMIT)


def handlers(
    channel: Channel, excerpt: str, keep_console: bool, level: str = "", file_level: str = ""
) -> List[logging.Handler]:
    """Return our handlers, and silence Salt's own on stderr unless keep_console is set.

    With a level, the log is also written to the channel as plain lines, since salt-ssh does not show a guest's stderr.
    With a file_level, it is also sent for log_file.

    excerpt is a pattern for the lines of a file that an error quotes. They are left out of the warnings, the errors and
    log_file, since they may be from a pillar file, with secrets that the plugin cannot mask.
    """
    for console in logging.root.handlers:
        if isinstance(console, logging.StreamHandler) and console.stream is sys.stderr:
            console.setFormatter(_ClippingFormatter(console.formatter))
            if not keep_console:
                console.setLevel(SILENT)

    ours: List[logging.Handler] = [_Sender(channel, excerpt)]
    if file_level:
        ours.append(_FileSender(channel, excerpt, file_level))
    if level:
        lines = logging.StreamHandler(os.fdopen(os.dup(channel.descriptor), "w", 1, "utf-8", "backslashreplace"))
        lines.setLevel(level.upper())
        lines.setFormatter(_ClippingFormatter(None))
        ours.append(lines)
    logging.root.setLevel(min(logging.root.level, *(handler.level for handler in ours)))
    return ours
