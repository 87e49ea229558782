"""Placing minion_config and grains_file in Salt's configuration folder, and undoing that for `clean`.

The guest's own file is first backed up in .packer-placed-config.aside. A file that an earlier block has placed is
not backed up, since it may hold settings or secrets for that block alone. It is recognised by its SHA-256, which is
recorded in .packer-placed-config.v2.
"""

import contextlib
import json
import os
import shutil
from typing import Callable, Iterator, Optional

from packer_salt import files
from packer_salt.salt_types import Returned


class ConfigFile:
    def __init__(self, config_dir: str, upload: str) -> None:
        """The placed file gets the upload's name. The files for undoing stay beside the upload, in the work folder."""
        self.config_dir, self.upload = config_dir, upload
        self.name = os.path.basename(upload)
        self.path = os.path.join(config_dir, self.name)
        self.record = os.path.join(config_dir, files.OWN_PREFIX + "config.v2")
        self.undo_file, self.before, self.saved = upload + ".undo", upload + ".before", upload + ".saved"

    def place(self, clean: bool, note: Callable[[str], None]) -> None:
        # Write to the existing file, in order to keep any symbolic link, the owner and the mode.
        target = os.path.realpath(self.path)
        recorded = files.read_record(self.record)["files"].get(self.name)
        aside = None
        if os.path.exists(target):
            if _read(target) == _read(self.upload):
                return
            shutil.copy2(target, self.before)
            # With disable_sudo, the folder may be read-only. The backup is not needed if `clean` restores the file.
            with contextlib.suppress(*([PermissionError] if clean else [])):
                if files.digest(target) != recorded:
                    aside = files.Aside(self.config_dir, "config.aside").make_room([self.name])[0]
                    shutil.copy2(target, aside)
                    note(os.path.dirname(aside))

        undo = {"target": target, "aside": aside, "recorded": recorded}
        files.write_json(self.undo_file, dict(undo, written=False))
        _write(target, _read(self.upload), os.stat(self.upload).st_mode)
        self._record(files.digest(self.upload))
        files.write_json(self.undo_file, dict(undo, written=True))

    def remove_earlier(self) -> None:
        """Remove the file if an earlier block has placed it, and nobody has changed it."""
        recorded = files.is_file(self.path) and files.read_record(self.record)["files"].get(self.name)
        if recorded and files.digest(self.path) == recorded:
            files.remove(self.path)
            self._record(None)

    def is_at(self, path: str) -> bool:
        return os.path.exists(path) and os.path.exists(self.path) and os.path.samefile(path, self.path)

    @contextlib.contextmanager
    def saving_grains(self) -> Iterator[None]:
        """Wrap a write by grains.setvals, so that remove() can tell saved grains from any other change."""
        untouched = self._has_only_saved_grains()
        yield
        if untouched:
            shutil.copyfile(self.path, self.saved)

    def _has_only_saved_grains(self) -> bool:
        known = self.saved if os.path.exists(self.saved) else self.upload
        return os.path.isfile(self.path) and _read(self.path) == _read(known)

    def remove(self, note: Callable[[str], None]) -> None:
        if not os.path.exists(self.undo_file):
            return
        with open(self.undo_file, encoding="ascii") as file:
            undo = json.load(file)
        target, aside = undo["target"], undo["aside"]
        original = _read(self.before) if os.path.exists(self.before) else None
        current = _read(target) if files.is_file(target) else None

        # If a state has put a symbolic link there, the path no longer leads to the file that we wrote.
        same_file = os.path.realpath(self.path) == target
        if same_file and (not undo["written"] or current == _read(self.upload)):
            restored = original
        elif same_file and current is not None and self._has_only_saved_grains():
            restored = _with_saved_grains(original or b"", _read(self.upload), current)
        else:
            restored = current

        if restored == current:
            if undo["written"] and os.path.lexists(self.path):
                note(f"Keeping {self.path}, which the states changed")
        elif restored is None:
            files.remove(target)
        else:
            _write(target, restored, 0o644)
        self._record(undo["recorded"] if restored == original else None)
        os.remove(self.undo_file)

        if not aside or not files.is_file(aside):
            return
        if restored is not None and restored.startswith(_read(aside)):
            files.remove(aside)
            files.remove_if_empty(os.path.dirname(aside))
        else:
            note(f"The guest's own {self.name} is kept in {os.path.dirname(aside)}")

    def _record(self, digest: Optional[str]) -> None:
        digests = dict(files.read_record(self.record)["files"], **{self.name: digest})
        digests = {name: value for name, value in digests.items() if value}
        # A failure is harmless: without the record, a later block only makes a needless backup.
        with contextlib.suppress(FileNotFoundError, PermissionError):
            if digests:
                files.write_json(self.record, {"files": digests})
                return
            for path in filter(os.path.lexists, (self.record, self.record + ".draft")):
                files.remove(path)


def _read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def _write(path: str, content: bytes, mode: int) -> None:
    # Truncate after writing, so that a kill never leaves the file empty.
    with open(path, "wb", opener=lambda name, flags: os.open(name, flags & ~os.O_TRUNC, mode & 0o777)) as file:
        file.write(content)
        file.truncate()


def _with_saved_grains(original: bytes, placed: bytes, current: bytes) -> bytes:
    """Return the guest's own grains with those that the states saved, as if grains_file had never been there."""
    # Import Salt only here. The rest of the cleanup has to work even if a state has removed Salt.
    import salt.utils.yaml

    def dump(grains: object) -> bytes:
        return str(salt.utils.yaml.safe_dump(grains, default_flow_style=False)).encode("utf-8")

    def load(text: bytes) -> Returned:
        try:
            return salt.utils.yaml.safe_load(text) or {}
        except salt.utils.yaml.YAMLError:
            return None

    own, ours, now = load(original), load(placed), load(current)
    if not all(isinstance(grains, dict) for grains in (own, ours, now)):
        return current
    saved = {key: value for key, value in now.items() if key not in ours or ours[key] != value}
    # Prefer appending, which keeps the comments in the guest's file, as long as it gives the right grains.
    appended = original + (b"\n" if original[-1:] not in b"\n" else b"") + dump(saved) if saved else original
    return appended if load(appended) == {**own, **saved} else dump({**own, **saved})
