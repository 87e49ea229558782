"""Writes a copy of apt's lists with only the packages that one command can reach.

Loading all the others is most of the time that apt takes for a small package. The copy has the lists' own names and
their Release files, so apt applies its sources, pins and signatures to it as usual.
"""

import logging
import os
import re
import shutil
from typing import Dict, List, Set, Tuple

from packer_salt import files
from packer_salt.packages import apt, apt_trial
from packer_salt.packages.apt_lists import Index, PackageList

log = logging.getLogger(__name__)

_LIST_NAME = re.compile(r"(.*_Packages)(\.[a-z0-9]+)?")
_COMPRESSED = (".gz", ".xz", ".lz4", ".zst", ".bz2", ".lzma")


class SmallIndex:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        # By path: the state of each file when it was read, and what it held.
        self._read: Dict[str, Tuple[object, PackageList]] = {}
        # The names of the lists when we last looked at their sources.
        self._checked: Set[str] = set()

    def options_for(self, command: apt.Command) -> List[str]:
        """Return the options that give the command a small index, or none if that might change what it does."""
        try:
            return self._prepare(command)
        # Nothing has been installed yet. So whatever has gone wrong, apt can still do the work in its usual way.
        except Exception as error:
            unexpected = not isinstance(error, apt.NeedsWholeIndex)
            log.info("fast_packages: apt gets its whole index, as %s", error, exc_info=unexpected)
            if unexpected:
                # Our copies may have filled the disk.
                shutil.rmtree(self.folder, ignore_errors=True)
                self._read.clear()
            return []

    def _prepare(self, command: apt.Command) -> List[str]:
        request = apt.request(command)
        paths = apt.paths(command)
        # apt may be set to wait for the lock, and would then find other packages installed than we do now.
        if apt.is_locked(paths.status):
            raise apt.NeedsWholeIndex("another program is changing packages")
        os.makedirs(self.folder, exist_ok=True)
        lists, status = self._lists_in(paths.lists, command), self._list_at(paths.status, command)
        if set(lists) != self._checked:
            # apt's user _apt can write that list only among the guest's own lists.
            if apt.downloads_mirror_list(command):
                raise apt.NeedsWholeIndex("a source has a list of mirrors to download")
            self._checked = set(lists)
        index = Index([*lists.values(), status])
        names = index.reachable({*request.names, *status.starts})
        options = self._write(paths.lists, lists, names)
        if request.verb == "install":
            apt_trial.check_install(command, options, request.names, index, status, self.folder)
        else:
            apt_trial.check_policy(command, options, request.names)
        log.info("fast_packages: apt gets a small index for: %s %s", request.verb, " ".join(request.names))
        return options

    def _lists_in(self, folder: str, command: apt.Command) -> Dict[str, PackageList]:
        """Return the lists by the names that they have when uncompressed."""
        lists: Dict[str, PackageList] = {}
        for match in filter(None, map(_LIST_NAME.fullmatch, os.listdir(folder))):
            name, ending = match.groups()
            if name in lists or ending not in (None, *_COMPRESSED):
                raise apt.NeedsWholeIndex(f"it is unclear whether it reads {match.group()}")
            lists[name] = self._list_at(os.path.join(folder, match.group()), command)
        return lists

    def _list_at(self, path: str, command: apt.Command) -> PackageList:
        info = os.stat(path)
        state = info.st_ino, info.st_size, info.st_mtime_ns, info.st_ctime_ns
        if path not in self._read or self._read[path][0] != state:
            plain = path
            if path.endswith(_COMPRESSED):
                plain = os.path.join(self.folder, os.path.basename(path) + ".plain")
                apt.decompress(command, path, plain)
            self._read[path] = state, PackageList(plain)
        return self._read[path][1]

    def _write(self, source: str, lists: Dict[str, PackageList], names: Set[str]) -> List[str]:
        target = os.path.join(self.folder, "lists")
        files.remove_all(target)
        os.mkdir(target)
        for name in os.listdir(source):
            if name.endswith(("Release", "Release.gpg")):
                os.symlink(os.path.join(source, name), os.path.join(target, name))
        for name, whole in lists.items():
            with open(os.path.join(target, name), "wb") as file:
                file.writelines(stanza.text + b"\n\n" for stanza in whole.stanzas(names))
        # For a source with mirror+file:, apt would put a link into a folder of this name, out of reach of its user
        # _apt. If a file is in the way, it takes a temporary folder (GetAuxFileNameFromURI in acquire-item.cc).
        open(os.path.join(target, "auxfiles"), "w").close()
        # The guest's caches must not learn of this index.
        return apt.options(f"Dir::State::Lists={target}", "Dir::Cache::srcpkgcache=", "Dir::Cache::pkgcache=")
