"""Placing a tree in a folder of the guest, and taking it away again.

The record .packer-placed-KIND.v2 in that folder has the SHA-256 of each file that we placed. We remove a file only
if it still has that content. Images outlive releases of the plugin, so every later release must be able to read
the record, and the backup folders that Aside makes.

The process may be killed at any point. The order of the steps makes that safe: the record never
lists a path that holds one of the guest's own files.
"""

import os
import shutil
import subprocess
from typing import Dict, Iterable, List

from packer_salt import files
from packer_salt.files import Aside, below, is_file, is_folder


class Tree:
    def __init__(self, kind: str, root: str) -> None:
        self.root = files.long_path(root)
        prefix = os.path.join(self.root, files.OWN_PREFIX + kind)
        self.record, self.record_v1 = prefix + ".v2", prefix + ".v1"
        # The upload is moved here first, to the root's file system, so that each file can be renamed into place.
        self.incoming = prefix + ".new"
        self.aside = Aside(self.root, kind + ".aside")
        self.old = Aside(self.root, kind + ".old")

    def receive(self, upload: str) -> None:
        self.discard_incoming()
        files.move(upload, self.incoming)

    def discard_incoming(self) -> None:
        files.remove_all(self.incoming)

    def place(self, others: List[str], more: Dict[str, str]) -> bool:
        """Move the incoming upload into the root, and return whether any of the guest's files had to be moved aside.

        `others` are the roots that Salt searches together with this one. `more` maps further file names to contents.
        """
        for name, text in more.items():
            with open(below(self.incoming, name), "w", encoding="ascii") as file:
                file.write(text)
        hiding = list(self._hiding("", [files.long_path(root) for root in others]))
        self.aside.add(hiding)

        ours: List[str] = []
        in_the_way: List[str] = []
        self._compare("", ours, in_the_way)
        self.aside.add(in_the_way)

        digests: Dict[str, str] = {}
        folders: List[str] = []
        for name in ours:
            self._describe(name, digests, folders)
        # Write the draft in the root's subfolder, since on Windows a file keeps the rights of where it was created.
        draft = os.path.join(self.incoming, os.path.basename(self.record))
        files.write_json(self.record, {"files": digests, "folders": folders}, draft)

        for name in ours:
            files.move(below(self.incoming, name), below(self.root, name))
        self.discard_incoming()
        self._relabel([*folders, *digests])
        return bool(hiding or in_the_way)

    def _hiding(self, folder: str, others: List[str]) -> Iterable[str]:
        """List the guest's own files in this root that Salt would find before a file in one of the other roots."""
        for entry in os.listdir(below(self.root, folder)) if others else []:
            name = folder + entry
            with_folder = [root for root in others if os.path.isdir(below(root, name))]
            if is_folder(below(self.root, name)):
                yield from self._hiding(name + "/", with_folder)
                continue
            rivals = [name, name[: -len(".sls")] + "/init.sls"] if name.endswith(".sls") else [name]
            links_to_folder = with_folder and os.path.isdir(below(self.root, name))
            if links_to_folder or any(os.path.isfile(below(root, rival)) for root in others for rival in rivals):
                yield name

    def _compare(self, folder: str, ours: List[str], in_the_way: List[str]) -> None:
        """Add to `ours` the files and whole folders to move in, and to `in_the_way` the guest's files to move aside."""
        for entry in os.listdir(below(self.incoming, folder)):
            # Skip our records and backups, which a tree has if it was copied out of an image.
            if entry.startswith(files.OWN_PREFIX):
                continue
            name = folder + entry
            source, target = below(self.incoming, name), below(self.root, name)
            # Salt would prefer the guest's x.sls to our x/init.sls.
            if is_file(os.path.join(source, "init.sls")) and not os.path.lexists(source + ".sls"):
                if os.path.lexists(target + ".sls"):
                    in_the_way.append(name + ".sls")
            if is_folder(source) and is_folder(target):
                self._compare(name + "/", ours, in_the_way)
                continue
            ours.append(name)
            if os.path.lexists(target):
                in_the_way.append(name)

    def _describe(self, name: str, digests: Dict[str, str], folders: List[str]) -> None:
        path = below(self.incoming, name)
        if not is_folder(path):
            digests[name] = files.digest(path)
            return
        for entry in os.listdir(path):
            self._describe(f"{name}/{entry}", digests, folders)
        folders.append(name)

    def _relabel(self, names: List[str]) -> None:
        """Reset the SELinux labels, since a moved file keeps the label of the place where it was unpacked."""
        if shutil.which("restorecon"):
            for start in range(0, len(names), 200):
                paths = [below(self.root, name) for name in names[start : start + 200]]
                subprocess.call(["restorecon", *paths], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def remove(self) -> bool:
        """Remove the unchanged files of the last upload, and restore the guest's files that were moved aside.

        Return whether files were moved to the folder .packer-placed-KIND.old.
        """
        if not os.path.isdir(self.root):
            return False
        kept_old = is_file(self.record_v1) and self._remove_v1()
        record = files.read_record(self.record)
        for name in self._reachable(record["files"]):
            path = below(self.root, name)
            if is_file(path) and files.digest(path) == record["files"][name]:
                files.remove(path)
        self._remove_folders(record["folders"])
        if os.path.lexists(self.record):
            files.remove(self.record)
        self.aside.restore()
        return kept_old

    def retire(self) -> None:
        """Remove an earlier upload, if there was one, and the root if that leaves it empty."""
        if is_file(self.record):
            self.remove()
            files.remove_if_empty(self.root)

    def _remove_v1(self) -> bool:
        """Remove the files in a .v1 record, and return whether any were moved to the folder .packer-placed-KIND.old.

        That record has no checksums. It lists each path as ./PATH and a NUL, and a folder after its contents.
        A file that is no newer than the record is probably ours, but nothing proves it. So it is deleted only
        if the incoming upload has an identical file, and is otherwise moved to where Salt does not find it.
        """
        with open(self.record_v1, "rb") as record:
            names = [os.fsdecode(line[2:]) for line in record.read().split(b"\0") if line.startswith(b"./")]
        placed_at = os.stat(self.record_v1).st_mtime_ns
        unproven = []
        for name in self._reachable(dict.fromkeys(names)):
            path, successor = below(self.root, name), below(self.incoming, name)
            if not is_file(path) or os.stat(path).st_mtime_ns > placed_at:
                continue
            if is_file(successor) and files.digest(successor) == files.digest(path):
                files.remove(path)
            else:
                unproven.append(name)
        self.old.add(unproven)
        self._remove_folders(names)
        files.remove(self.record_v1)
        return bool(unproven)

    def _remove_folders(self, names: List[str]) -> None:
        for name in self._reachable(names):
            if is_folder(below(self.root, name)):
                files.remove_if_empty(below(self.root, name))

    def _reachable(self, names: Iterable[str]) -> Iterable[str]:
        """Yield the names that stay inside the root. One may not, if a folder on its path has become a link."""
        for name in names:
            inside = os.path.normpath(below(self.root, name)) == below(self.root, name) and name
            if inside and all(is_folder(below(self.root, parent)) for parent in files.parents(name)):
                yield name
