"""Installs pip_packages into the run's private folder, with the pip of Salt's own Python."""

import glob
import importlib.util
import json
import os
import subprocess
import sys
from typing import List, Tuple

from packer_salt import files, run

_FOLDER = run.lasting("packages")
# This file lists the folders to import from. It is written last, so it also shows that the installation is complete.
_INSTALLED = os.path.join(_FOLDER, "installed.json")

_PIP = run.lasting("python", "packer_pip.py")
_OPTIONS = ["--no-cache-dir", "--disable-pip-version-check", "--no-input", "--no-user", "--no-warn-script-location"]


def folders() -> List[str]:
    """Return the folders of the installed packages, which have to come first in sys.path."""
    if not os.path.exists(_INSTALLED):
        return []
    with open(_INSTALLED, encoding="ascii") as file:
        return list(json.load(file))


def install() -> None:
    """Install the packages, unless that was done before a reboot. The states may have cut off the network since."""
    if not run.settings().packages_file or os.path.exists(_INSTALLED):
        return
    if not importlib.util.find_spec("pip"):
        raise run.Refusal(
            f"pip_packages: Salt's Python, {sys.executable}, has no pip; "
            'install python3-pip in an earlier provisioner, or set install_method = "portable"'
        )
    run.channel().send("phase", "packages")
    run.channel().send("note", "Installing pip_packages for this run")
    status, lines = _pip()
    if status != 0:
        for line in lines[-200:]:
            run.channel().send("pip", line)
        raise run.Refusal(f"pip_packages: pip failed with exit status {status}")

    found = {
        folder
        for folder, names, _ in os.walk(_FOLDER)
        for name in names
        if name.endswith((".dist-info", ".egg-info")) and os.path.basename(folder).endswith("-packages")
    }
    files.write_json(_INSTALLED, sorted(found))
    done = [line.strip() for line in lines if line.startswith("Successfully installed")]
    run.channel().send("note", done[-1] if done else "Salt's Python has all of pip_packages already")


def _pip() -> Tuple[int, List[str]]:
    scratch, wheels = run.path("pip"), sorted(glob.glob(os.path.join(glob.escape(run.path("wheels")), "*")))
    for folder in (_FOLDER, scratch):
        files.remove_all(folder)
        os.mkdir(folder, 0o700)
    # Keep the caches of build tools, such as cargo, out of the image.
    private = dict.fromkeys(("TMPDIR", "XDG_CACHE_HOME", "CARGO_HOME"), scratch)
    command = [sys.executable, "-B", *(["-I"] if sys.flags.isolated else []), "-X", "utf8", _PIP]
    try:
        done = subprocess.run(
            [*command, _FOLDER, run.settings().packages_file, *_OPTIONS, *wheels],
            cwd=scratch,
            env=dict(os.environ, PYTHONDONTWRITEBYTECODE="1", **private),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
    finally:
        files.remove_all(scratch)
    return done.returncode, done.stdout.decode("utf-8", "replace").splitlines()
