"""Notes each temporary file that Salt makes, so that it can be removed after Salt was killed.

Rendered templates and scripts pass through such files, in TMPDIR, in a command's cwd, or beside their target.
"""

import contextlib
import functools
import json
import os
import sys
import tempfile
from types import FrameType
from typing import Any, Callable, List, Optional

from packer_salt import files, run

# The guest's script adds the lists of runs that a reboot cut off.
LIST = run.path("scratch")


@functools.lru_cache(maxsize=None)
def track() -> None:
    _wrap("mkstemp", lambda made: made[1])
    _wrap("mkdtemp", lambda made: made)
    _wrap("NamedTemporaryFile", lambda made: made.name)


def _wrap(name: str, path_of: Callable[[Any], Any]) -> None:
    make = getattr(tempfile, name)

    @functools.wraps(make)
    def make_and_note(*args: Any, **kwargs: Any) -> Any:
        made = make(*args, **kwargs)
        path = os.path.abspath(os.fsdecode(path_of(made)))
        if not path.startswith(run.path("")) and _is_scratch(path, sys._getframe(1)):
            # A disk that a state has filled must not fail the later states too.
            with contextlib.suppress(OSError), open(LIST, "a", encoding="ascii") as file:
                file.write(f"\n{json.dumps(path)}\n")
        return made

    setattr(tempfile, name, make_and_note)


def _is_scratch(path: str, caller: Optional[FrameType]) -> bool:
    """What a custom module or the functions temp.file and temp.dir make may be meant to stay."""
    # Tidying up uses this module too, and must not need Salt.
    from packer_salt import hooks

    if os.path.basename(path).startswith(hooks.SCRATCH_PREFIX):
        return True
    while caller and (caller.f_globals.get("__name__") == "tempfile" or caller.f_code.co_name == "mkstemp"):
        caller = caller.f_back
    source = caller.f_globals.get("__file__", "") if caller else ""
    return bool(source.startswith(hooks.SALT_FOLDER) and source != hooks.TEMP_MODULE)


def removals() -> List[Callable[[], None]]:
    """Return a step for each file or folder. Salt mounts disk images on some of its folders, and those stay."""
    paths = []
    with contextlib.suppress(FileNotFoundError), open(LIST, encoding="ascii") as lines:
        for line in lines:
            # A full disk can leave half a line.
            with contextlib.suppress(ValueError):
                paths.append(json.loads(line))
    return [functools.partial(files.remove_all, path) for path in paths]
