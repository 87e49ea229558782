"""Placing minion_config and grains_file in Salt's configuration folder, and undoing that for `clean`.

The guest's own file is first copied to .packer-placed-config.aside. One that an earlier block placed
is not, since it may hold what that block alone needed: .packer-placed-config.v2 has its SHA-256.
"""

import contextlib
import json
import os
import shutil
from typing import Any, Callable, Optional

from packer_salt import files


class ConfigFile:
    def __init__(self, config_dir: str, upload: str) -> None:
        """The upload has the name that the file gets. What undoing needs is kept beside it."""
        self.config_dir, self.upload = config_dir, upload
        self.name = os.path.basename(upload)
        self.path = os.path.join(config_dir, self.name)
        self.record = os.path.join(config_dir, files.OWN_PREFIX + "config.v2")
        self.undo_file = upload + ".undo"

    def place(self, note: Callable[[str], None]) -> None:
        # A link stays, and so do the owner and the mode of a file that exists.
        target = os.path.realpath(self.path)
        recorded = files.read_record(self.record)["files"].get(self.name)
        before = None
        if os.path.exists(target):
            if _read(target) == _read(self.upload):
                return
            before = self.upload + ".before"
            if files.digest(target) != recorded:
                before = files.Aside(self.config_dir, "config.aside").make_room([self.name])[0]
                note(os.path.dirname(before))
            shutil.copy2(target, before)

        undo = {"target": target, "before": before, "recorded": recorded}
        files.write_json(self.undo_file, dict(undo, written=False), self.undo_file + ".draft")
        _write(target, _read(self.upload), os.stat(self.upload).st_mode)
        self._record(files.digest(self.upload))
        files.write_json(self.undo_file, dict(undo, written=True), self.undo_file + ".draft")

    def remove(self, note: Callable[[str], None]) -> None:
        if not os.path.exists(self.undo_file):
            return
        with open(self.undo_file, encoding="ascii") as file:
            undo = json.load(file)
        target, before = undo["target"], undo["before"]
        original = _read(before) if before else None
        current = _read(target) if files.is_file(target) else None

        # With a link that a state has put there, the file is no longer the one that we wrote.
        same_file = os.path.realpath(self.path) == target
        if same_file and (not undo["written"] or current == _read(self.upload)):
            restored = original
        elif same_file and current is not None and self.name == "grains":
            restored = _with_saved_grains(original or b"", _read(self.upload), current)
        else:
            restored = current

        if restored == current:
            if undo["written"] and os.path.lexists(self.path):
                note(f"Keeping {self.path}, which the states changed")
        elif restored is None:
            os.remove(target)
        else:
            _write(target, restored, 0o644)
        self._record(undo["recorded"] if restored == original else None)
        os.remove(self.undo_file)

        if original is not None and restored is not None and restored.startswith(original):
            os.remove(before)
            files.remove_if_empty(os.path.dirname(before))
        elif before and not before.startswith(self.upload):
            note(f"The guest's own {self.name} is kept in {os.path.dirname(before)}")

    def _record(self, digest: Optional[str]) -> None:
        digests = dict(files.read_record(self.record)["files"], **{self.name: digest})
        digests = {name: value for name, value in digests.items() if value}
        if digests:
            files.write_json(self.record, {"files": digests}, self.record + ".draft")
            return
        for path in (self.record, self.record + ".draft"):
            with contextlib.suppress(FileNotFoundError):
                os.remove(path)


def _read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def _write(path: str, content: bytes, mode: int) -> None:
    # The file is cut to its new size last, so that it is never empty.
    with open(path, "wb", opener=lambda name, flags: os.open(name, flags & ~os.O_TRUNC, mode & 0o777)) as file:
        file.write(content)
        file.truncate()


def _with_saved_grains(original: bytes, placed: bytes, current: bytes) -> bytes:
    """Return the guest's own grains with those that the states saved, as if grains_file had never been there.

    grains.present writes the whole file anew, ours included. If something else wrote it, it stays as it is.
    """
    # Only this case of tidying up needs Salt.
    import salt.utils.yaml

    def dump(grains: Any) -> bytes:
        return str(salt.utils.yaml.safe_dump(grains, default_flow_style=False)).encode("utf-8")

    def load(text: bytes) -> Any:
        try:
            return salt.utils.yaml.safe_load(text) or {}
        except salt.utils.yaml.YAMLError:
            return None

    own, ours, now = load(original), load(placed), load(current)
    if not all(isinstance(grains, dict) for grains in (own, ours, now)) or dump(now) != current.replace(b"\r", b""):
        return current
    saved = {key: value for key, value in now.items() if key not in ours or ours[key] != value}
    # Appending keeps the guest's comments, where it gives the right grains.
    appended = original + (b"\n" if original[-1:] not in b"\n" else b"") + dump(saved) if saved else original
    return appended if load(appended) == {**own, **saved} else dump({**own, **saved})
