"""Copies the custom modules of a block's roots to where Salt loads them, in the guest and on the host.

That is what saltutil.sync_all would do, but it happens before Salt has rendered anything.
"""

import os
import shutil
import sys
from typing import Dict, List

# For each environment, its folders in Salt's order of search.
Roots = Dict[str, List[str]]
# For each path below extension_modules, the file that goes there.
Sources = Dict[str, str]


def sources(roots: Roots, environments: List[str]) -> Sources:
    """Return the custom modules of these environments. As in Salt, the first root and the last environment win.

    If the list of environments is empty, all of them are searched, and base wins.
    """
    found: Sources = {}
    for environment in environments or sorted(roots, key=lambda name: name == "base"):
        for root in filter(os.path.isdir, reversed(roots.get(environment, []))):
            for name in os.listdir(root):
                if name.startswith("_"):
                    found.update(files_in(os.path.join(root, name), name[1:]))
    return found


def files_in(top: str, prefix: str = "") -> Sources:
    found = {}
    for folder, subfolders, names in os.walk(top, followlinks=True):
        subfolders[:] = [name for name in subfolders if name != "__pycache__"]
        for path in filter(os.path.isfile, (os.path.join(folder, name) for name in names)):
            found[os.path.join(prefix, os.path.relpath(path, top))] = path
    return found


def depend_on_environment(roots: Roots) -> bool:
    """Return whether any environment has other custom modules than base."""
    return any(sources(roots, [name]) != sources(roots, ["base"]) for name in roots if name != "base")


def environments_of(top: object) -> List[str]:
    """Return the environments to take modules from, given the result of state.show_top, or [] if that has none."""
    if not isinstance(top, dict) or not top:
        return []
    return list(top) if "base" in top else ["base", *top]


def install(wanted: Sources, target: str) -> None:
    """Make target hold just these files."""
    shutil.rmtree(target, ignore_errors=True)
    os.mkdir(target, 0o700)
    for name, source in wanted.items():
        os.makedirs(os.path.dirname(os.path.join(target, name)), exist_ok=True)
        shutil.copy(source, os.path.join(target, name))
    # Custom modules import those of _utils by name, so drop the old ones from Python's cache of imports.
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__dict__", {}).get("__file__")).startswith(os.path.join(target, "utils", "")):
            del sys.modules[name]
