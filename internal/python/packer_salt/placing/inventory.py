"""Notes what the roots and configuration files hold before a reboot, and puts back what the reboot has wiped.

The final inventory is taken once the states have stopped, so a file that they have removed stays away. A lost file is
taken from the upload, which comes again after each reboot. If the upload has no file with that content, the run cannot
go on. After a sudden reboot there is only an earlier inventory, so any loss ends the run.
"""

import json
import os
import shutil
import stat
from typing import Dict, Iterable, List

from packer_salt import files, run
from packer_salt.files import below, is_file, is_folder
from packer_salt.placing.config_files import ConfigFile
from packer_salt.placing.trees import Tree
from packer_salt.typed_dict import TypedDict

# Our own files, and what Python writes beside a pillar file that starts with #!py.
_NOT_NEEDED = (files.OWN_PREFIX, "packer-salt-", "__pycache__")


class _Entry(TypedDict):
    # A file's checksum, or what _describe says of any other path.
    content: str
    mode: int
    # The ids of the user and the group.
    owner: List[int]


class Inventory(TypedDict):
    # Whether it was taken after the states had stopped.
    final: bool
    roots: List[str]
    paths: Dict[str, _Entry]
    records: Dict[str, files.Record]


def take(roots: List[str], trees: List[Tree], config_files: List[ConfigFile], final: bool) -> Inventory:
    config_paths = {path for file in config_files for path in (file.path, os.path.realpath(file.path))}
    paths = config_paths | {path for root in set(roots) if os.path.isdir(root) for path in _paths_in(root)}
    records = [*(tree.record for tree in trees), *(file.record for file in config_files)]
    # Reading takes time, so leave out the files that could not be restored anyway.
    restorable = {below(tree.root, name) for tree in trees for name in files.read_record(tree.record)["files"]}
    restorable = restorable | config_paths if final else set()
    return {
        "final": final,
        "roots": sorted(set(roots)),
        "paths": {path: _describe(path, path in restorable) for path in paths if _is_plain(path)},
        "records": {path: files.read_record(path) for path in records if is_file(path)},
    }


def _read(inventory_file: str) -> Inventory:
    with open(inventory_file, encoding="ascii") as file:
        inventory: Inventory = json.load(file)
    return inventory


def roots_in(inventory_file: str) -> List[str]:
    return _read(inventory_file)["roots"]


def _paths_in(folder: str) -> Iterable[str]:
    # With disable_sudo, Salt cannot read such a folder either.
    for name in os.listdir(folder) if os.access(folder, os.R_OK | os.X_OK) else []:
        if not name.startswith(_NOT_NEEDED):
            path = os.path.join(folder, name)
            yield path
            if is_folder(path):
                yield from _paths_in(path)


def _is_plain(path: str) -> bool:
    return is_file(path) or is_folder(path) or os.path.islink(path)


def _describe(path: str, with_content: bool) -> _Entry:
    info = os.lstat(path)
    content = _content(path) if with_content or not is_file(path) else "not read"
    return {"content": content, "mode": stat.S_IMODE(info.st_mode), "owner": [info.st_uid, info.st_gid]}


def _content(path: str) -> str:
    if os.path.islink(path):
        return "link to " + os.readlink(path)
    return "folder" if is_folder(path) else files.digest(path)


class Losses:
    """What is in an inventory, but no longer in the guest."""

    def __init__(self, inventory_file: str) -> None:
        inventory = _read(inventory_file)
        self.final, self.known = inventory["final"], inventory["paths"]
        # In this order, a folder comes before what it holds.
        self.paths = [path for path in sorted(self.known) if not os.path.lexists(path)]
        self.records = {path: record for path, record in inventory["records"].items() if not os.path.lexists(path)}

    def first(self) -> str:
        return [*self.paths, *self.records][0]

    def restore(self, trees: List[Tree], config_files: List[ConfigFile]) -> None:
        """Put all of it back, from the incoming trees and the uploaded configuration files, or raise Refusal."""
        if not self.final:
            raise run.Refusal(
                f'"{self.first()}" is missing after a sudden reboot, which left no time to see what the states had '
                "changed; reboot with system.reboot, or keep the trees in a folder that outlasts a reboot"
            )
        for path, record in self.records.items():
            os.makedirs(os.path.dirname(path), exist_ok=True)
            files.write_json(path, record)
        # Where the pillar's root lies in the state tree, its files win.
        for tree in reversed(trees):
            self._keep_only_known(tree.incoming, tree.root)
            files.merge(tree.incoming, tree.root)
        for file in config_files:
            target = os.path.realpath(file.path)
            if target in self.paths and self.known[target]["content"] == _content(file.upload):
                os.makedirs(os.path.dirname(target), exist_ok=True)
                shutil.copy(file.upload, target)
        for path in self.paths:
            self._finish(path)
        files.relabel(self.paths)

    def _keep_only_known(self, upload: str, place: str) -> None:
        """Remove from the upload all that the states had removed or changed."""
        for name in os.listdir(upload):
            source, target = os.path.join(upload, name), os.path.join(place, name)
            if target not in self.known or self.known[target]["content"] != _content(source):
                files.remove_all(source)
            elif is_folder(source):
                self._keep_only_known(source, target)

    def _finish(self, path: str) -> None:
        """Give a restored path its mode and owner."""
        known = self.known[path]
        if known["content"] == "folder":
            os.makedirs(path, exist_ok=True)
        if not os.path.lexists(path):
            raise run.Refusal(
                f'the reboot has wiped "{path}", and the upload has no such file, or one with other content; '
                "keep it in a folder that outlasts a reboot, as with the default remote_state_tree and "
                "remote_pillar_roots"
            )
        if os.name == "posix":
            info = os.lstat(path)
            if [info.st_uid, info.st_gid] != known["owner"]:
                os.lchown(path, *known["owner"])
            if not os.path.islink(path):
                os.chmod(path, known["mode"])
