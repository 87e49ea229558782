"""What a state leaves for later states outside the image, and what would therefore be lost in a reboot."""

import contextlib
import os
from typing import Dict, Mapping, Optional, Union

from packer_salt import hooks
from packer_salt.salt_types import Runner

# Both parts map names to values: "environ" has the environment variables, and "cache" some files of Salt's cache.
# In a list of changes, None stands for what has been removed.
Memory = Dict[str, Mapping[str, Union[str, bytes, None]]]


def snapshot(runner: Runner) -> Memory:
    return {"environ": dict(os.environ), "cache": {name: _read(path) for name, path in _cache_files(runner).items()}}


def changes(before: Memory, after: Memory) -> Memory:
    found = {
        part: {name: now.get(name) for name in {*before[part], *now} if before[part].get(name) != now.get(name)}
        for part, now in after.items()
    }
    return {part: changed for part, changed in found.items() if changed}


def restore(runner: Runner, changed: Memory) -> None:
    restore_environ(changed)
    for name, content in changed.get("cache", {}).items():
        path = _cache_files(runner)[name]
        if isinstance(content, bytes):
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path, "wb") as file:
                file.write(content)
        else:
            with contextlib.suppress(FileNotFoundError):
                os.remove(path)


def restore_environ(changed: Memory) -> None:
    for name, value in changed.get("environ", {}).items():
        if not isinstance(value, str):
            os.environ.pop(name, None)
        elif name == "PATH" and os.name == "nt":
            # A new boot adds the folders that installers have registered.
            folders = [*value.split(os.pathsep), *os.environ.get(name, "").split(os.pathsep)]
            os.environ[name] = os.pathsep.join(dict.fromkeys(folders))
        else:
            os.environ[name] = value


def _cache_files(runner: Runner) -> Dict[str, str]:
    return {name: os.path.join(runner.opts["cachedir"], name.format(runner=runner)) for name in hooks.MEMORY_FILES}


def _read(path: str) -> Optional[bytes]:
    try:
        with open(path, "rb") as file:
            return file.read()
    except FileNotFoundError:
        return None
