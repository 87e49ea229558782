"""File operations for placing trees and configuration files: checksums, records of placed files, and backups."""

import contextlib
import errno
import hashlib
import json
import os
import re
import shutil
import stat
import subprocess
import time
from typing import Callable, Dict, List

from packer_salt.typed_dict import TypedDict

# The prefix of every record and backup folder that we leave among the guest's files.
OWN_PREFIX = ".packer-placed-"


def long_path(path: str) -> str:
    """Return the absolute path, on Windows in the form that is not limited to 260 characters."""
    path = os.path.abspath(path)
    if os.name != "nt":
        return path
    return "\\\\?\\UNC" + path[1:] if path.startswith("\\\\") else "\\\\?\\" + path


def below(folder: str, name: str) -> str:
    """Return the path of a slash-separated name in a folder."""
    return os.path.join(folder, *name.split("/"))


def parents(name: str) -> List[str]:
    """Return the folders above a slash-separated name, the outermost first."""
    return [name[:at] for at, character in enumerate(name) if character == "/"]


def _file_type(path: str) -> int:
    try:
        info = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return 0
    # A junction on Windows is a link too.
    if getattr(info, "st_file_attributes", 0) & stat.FILE_ATTRIBUTE_REPARSE_POINT:
        return stat.S_IFLNK
    return stat.S_IFMT(info.st_mode)


def is_file(path: str) -> bool:
    """Unlike os.path.isfile, this is false for a link."""
    return _file_type(path) == stat.S_IFREG


def is_folder(path: str) -> bool:
    """Unlike os.path.isdir, this is false for a link."""
    return _file_type(path) == stat.S_IFDIR


def _retry_on_windows(action: Callable[[], object]) -> None:
    """Retry for 3 seconds on Windows, where a virus scanner or a process that was just killed may lock a file."""
    for _ in range(30 if os.name == "nt" else 0):
        with contextlib.suppress(PermissionError):
            action()
            return
        time.sleep(0.1)
    action()


def remove(path: str) -> None:
    """Remove a file or a link."""
    if os.name == "nt" and is_file(path):
        os.chmod(path, stat.S_IWRITE)
    _retry_on_windows(lambda: os.remove(path))


def remove_all(path: str) -> None:
    """Remove a file, a link or a folder. A mount point in it stays, with all that it holds."""
    if not is_folder(path):
        if os.path.lexists(path):
            remove(path)
    elif not os.path.ismount(path):
        for name in os.listdir(path):
            remove_all(os.path.join(path, name))
        remove_if_empty(path)


def move(source: str, target: str) -> None:
    try:
        _retry_on_windows(lambda: os.rename(source, target))
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        shutil.move(source, target)


def remove_if_empty(path: str) -> None:
    with contextlib.suppress(OSError):
        os.rmdir(path)


def relabel(paths: List[str]) -> None:
    """Reset the SELinux labels, since a moved file keeps the label of the place where it was unpacked."""
    if shutil.which("restorecon"):
        for start in range(0, len(paths), 200):
            batch = paths[start : start + 200]
            subprocess.call(["restorecon", *batch], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def digest(path: str) -> str:
    checksum = hashlib.sha256()
    with open(path, "rb", buffering=0) as file:
        for block in iter(lambda: file.read(1 << 18), b""):
            checksum.update(block)
    return checksum.hexdigest()


class Record(TypedDict):
    """What we have placed in a folder, by slash-separated paths. It stays in the image, for later blocks."""

    # The SHA-256 of each file, and the target of each link.
    files: Dict[str, str]
    links: Dict[str, str]
    folders: List[str]


def read_record(path: str) -> Record:
    try:
        with open(path, encoding="ascii") as file:
            record = json.load(file)
        return {
            "files": dict(record["files"]),
            "links": dict(record.get("links", {})),
            "folders": list(record.get("folders", [])),
        }
    except FileNotFoundError:
        return {"files": {}, "links": {}, "folders": []}
    except (ValueError, KeyError, TypeError) as error:
        raise OSError(f'"{path}" is damaged; delete it, and the files that it listed will stay as yours') from error


def write_json(path: str, value: object, draft: str = "") -> None:
    """Replace the file atomically, by writing and renaming the file `draft`, which is PATH.draft by default."""
    draft = draft or path + ".draft"
    with open(draft, "w", encoding="ascii", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(json.dumps(value))
    os.replace(draft, path)


class Aside:
    """Backs up the guest's files that our files replace in a root. It keeps their paths, and never overwrites a backup.

    They go into the folder .packer-placed-NAME. If that has the path already, they go into
    .packer-placed-NAME.2, and so on. So the highest number has a path's latest file.
    """

    def __init__(self, root: str, name: str) -> None:
        self.root, self.name = root, OWN_PREFIX + name

    def _folder(self, number: int) -> str:
        return os.path.join(self.root, self.name if number == 1 else f"{self.name}.{number}")

    def _numbers(self) -> List[int]:
        pattern = re.compile(re.escape(self.name) + r"(?:\.([1-9]\d*))?")
        matches = filter(None, map(pattern.fullmatch, os.listdir(self.root)))
        return sorted(int(match.group(1) or 1) for match in matches)

    def _is_taken(self, number: int, name: str) -> bool:
        folder = self._folder(number)
        above = [folder, *(below(folder, parent) for parent in parents(name))]
        return os.path.lexists(below(folder, name)) or any(os.path.lexists(p) and not is_folder(p) for p in above)

    def make_room(self, names: List[str]) -> List[str]:
        """Return a free path for each name, in a folder that exists."""
        numbers, paths = self._numbers(), []
        for name in names:
            folder = self._folder(1 + max((n for n in numbers if self._is_taken(n, name)), default=0))
            os.makedirs(folder, 0o700, exist_ok=True)
            for parent in parents(name):
                if not os.path.lexists(below(folder, parent)):
                    os.mkdir(below(folder, parent))
                    shutil.copymode(below(self.root, parent), below(folder, parent))
            paths.append(below(folder, name))
        return paths

    def add(self, names: List[str]) -> None:
        for name, path in zip(names, self.make_room(names)):
            move(below(self.root, name), path)

    def restore(self) -> None:
        """Put back each file whose place is free."""
        for number in reversed(self._numbers()):
            if is_folder(self._folder(number)):
                merge(self._folder(number), self.root)


def merge(source: str, target: str) -> None:
    """Move each file and folder from source to target, unless its place there is taken."""
    for name in os.listdir(source):
        kept, place = os.path.join(source, name), os.path.join(target, name)
        if not os.path.lexists(place):
            move(kept, place)
        elif is_folder(kept) and is_folder(place):
            merge(kept, place)
    remove_if_empty(source)
