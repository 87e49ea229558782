"""Downloads packages ahead of their states, and later removes the files that plain Salt would not have left."""

import glob
import os
from typing import Dict, List

from packer_salt import files
from packer_salt.packages import apt

# The paths of the files that we have added to apt's folder, and for each whether apt is set to keep its downloads.
_added: Dict[str, bool] = {}


def fetch(
    packages: List[apt.Package], settings: apt.Settings, local_files: Dict[str, str], options: List[str]
) -> Dict[str, str]:
    """Download what is not there yet, and return the path of each package's file."""
    paths = {}
    for package in packages:
        path = os.path.join(settings.archives, _file_name(package))
        paths[package.name] = path if os.path.exists(path) else local_files.get(package.name, path)
    if not all(map(os.path.exists, paths.values())):
        before = _debs_in(settings.archives)
        try:
            apt.download(packages, options)
        finally:
            _added.update(dict.fromkeys(set(_debs_in(settings.archives)) - set(before), settings.keeps_downloads))
    return paths


def clean_up() -> None:
    """Remove our downloads, except those of installed packages where apt keeps its own.

    With APT::Keep-Downloaded-Packages off, apt removes only what the installing command itself has downloaded.
    """
    if not _added:
        return
    installed = {_file_name(package) for package in apt.known_to_dpkg()}
    for path, keep in _added.items():
        if os.path.exists(path) and not (keep and os.path.basename(path) in installed):
            files.remove(path)
    _added.clear()


def _file_name(package: apt.Package) -> str:
    return f"{package.name}_{package.version.replace(':', '%3a')}_{package.fields['Architecture']}.deb"


def _debs_in(folder: str) -> List[str]:
    return glob.glob(os.path.join(glob.escape(folder), "*.deb"))
