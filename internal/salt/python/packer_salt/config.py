"""Lays the run's settings over the guest's configuration, in memory.

Salt reads the guest's files by itself, so their includes and their order count as they always do.
"""

import copy
import functools
import os
import shutil
import sys
from typing import Any, Callable, Dict, Optional

import salt.utils.dictupdate
import salt.utils.user
import salt.utils.yaml

from packer_salt import hooks, run

# The options through which Salt finds our plugins.
PLUGIN_OPTIONS = {"executor_dirs": "executors", "log_handlers_dirs": "log_handlers", "pillar_dirs": "pillar"}


def install(more: Dict[str, Any]) -> None:
    """Set the hooks. The options in more replace the guest's and the block's."""
    with open(run.path("conf", "options.yaml"), encoding="ascii") as file:
        block = salt.utils.yaml.safe_load(file)
    block["replace"].update(more)
    hooks.wrap("settings", functools.partial(_apply_settings, block))
    hooks.wrap("grains", functools.partial(_add_grains, block["grains"]))


def _apply_settings(
    block: Dict[str, Any],
    apply: Callable[..., Any],
    overrides: Optional[Dict[str, Any]] = None,
    defaults: Any = None,
    cache_minion_id: bool = False,
    **kwargs: Any,
) -> Any:
    given = {**(overrides or {}), **copy.deepcopy(block["replace"])}
    given["grains"] = _merged(given.get("grains"), block["grains"])
    given["ext_pillar"] = [*(given.get("ext_pillar") or []), *block["ext_pillar"]]
    for option, kind in PLUGIN_OPTIONS.items():
        given[option] = [*(given.get(option) or []), run.path("python", "plugins", kind)]
    own_utils = run.path("extmods", "utils")
    given["utils_dirs"] = given.get("utils_dirs") or [own_utils]
    # Salt would switch to a configured user, who cannot read our folders.
    given["user"] = salt.utils.user.get_user()

    # An id that Salt cached would be that of every machine made from the image.
    opts = apply(given, defaults, cache_minion_id=False, **kwargs)

    if not os.path.exists(run.path("cache")):
        _make_cache()
        _copy_custom_modules(opts, configured=bool(given.get("extension_modules")))
    if own_utils in opts["utils_dirs"] and own_utils not in sys.path:
        sys.path.append(own_utils)
    # These are set last, or Salt would put the guest's root_dir before them.
    opts["cachedir"], opts["extension_modules"] = run.path("cache"), run.path("extmods")
    return opts


def _add_grains(grains: Dict[Any, Any], load: Callable[..., Any], opts: Any, *args: Any, **kwargs: Any) -> Any:
    """Salt has just set opts["grains"] from its files, and will lay them over all other grains."""
    hooks.require_used("settings")
    opts["grains"] = _merged(opts.get("grains"), grains)
    return load(opts, *args, **kwargs)


def _merged(guest: Any, ours: Dict[Any, Any]) -> Any:
    return salt.utils.dictupdate.update(copy.deepcopy(guest or {}), copy.deepcopy(ours))


def _make_cache() -> None:
    os.mkdir(run.path("cache"), 0o700)
    os.mkdir(run.path("extmods"), 0o700)
    # Windows has no device that a link could lead to.
    if os.name == "posix":
        for name in hooks.RESULT_CACHES:
            os.symlink(os.devnull, run.path("cache", name))


def copies_modules(opts: Any) -> bool:
    """Return whether copying the state tree's custom modules does all that saltutil.sync_all would."""
    return bool(run.settings()["module_root"]) and not (opts.get("extmod_whitelist") or opts.get("extmod_blacklist"))


def _copy_custom_modules(opts: Any, configured: bool) -> None:
    """Fill the private extension_modules, so that custom modules work from the start, in pillar files too."""
    # From the usual folder, a highstate would remove what earlier runs synced and the trees no longer have.
    if configured or not (run.settings()["highstate"] and opts.get("clean_dynamic_modules")):
        _copy_files(opts["extension_modules"], run.path("extmods"))
    root = run.path("states") if run.settings()["salt_ssh"] else run.settings()["module_root"]
    if (run.settings()["salt_ssh"] or copies_modules(opts)) and os.path.isdir(root):
        for name in os.listdir(root):
            if name.startswith("_"):
                _copy_files(os.path.join(root, name), run.path("extmods", name[1:]))


def _copy_files(source: str, target: str) -> None:
    for folder, subfolders, names in os.walk(source, followlinks=True):
        subfolders[:] = [name for name in subfolders if name != "__pycache__"]
        into = os.path.join(target, os.path.relpath(folder, source))
        os.makedirs(into, exist_ok=True)
        for name in names:
            if os.path.isfile(os.path.join(folder, name)):
                shutil.copy(os.path.join(folder, name), os.path.join(into, name))
