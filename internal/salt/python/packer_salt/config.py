"""Lays the run's settings over the guest's configuration, in memory.

Salt reads the guest's files by itself, so their includes and their order count as they always do.
"""

import copy
import functools
import json
import os
import sys
from typing import Any, Callable, Dict, List, Optional

import salt.utils.dictupdate
import salt.utils.user
import salt.utils.yaml

from packer_salt import files, hooks, modules, run

# The options through which Salt finds our plugins.
PLUGIN_OPTIONS = {"executor_dirs": "executors", "log_handlers_dirs": "log_handlers", "pillar_dirs": "pillar"}
# This tells the later salt-calls of a run where the custom modules have come from.
_MODULES = run.path("cache", "packer-modules.json")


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
    if run.settings()["salt_ssh"] and os.path.exists(run.path(run.ENVIRONMENTS_FILE)):
        with open(run.path(run.ENVIRONMENTS_FILE), encoding="ascii") as file:
            use_modules_of(json.load(file))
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
    # Windows has no device that a link could lead to.
    if os.name == "posix":
        for name in hooks.RESULT_CACHES:
            os.symlink(os.devnull, run.path("cache", name))


def copies_modules(opts: Any) -> bool:
    """Return whether copying the roots' custom modules does all that saltutil.sync_all would."""
    return bool(run.file_roots()) and not (opts.get("extmod_whitelist") or opts.get("extmod_blacklist"))


def _copy_custom_modules(opts: Any, configured: bool) -> None:
    """Fill the private extension_modules, so that custom modules work from the start, in pillar files too."""
    # From the usual folder, a highstate would remove what earlier runs synced and the trees no longer have.
    keeps = configured or not (run.settings()["highstate"] and opts.get("clean_dynamic_modules"))
    roots = run.file_roots() if run.settings()["salt_ssh"] or copies_modules(opts) else {}
    _keep({"synced": modules.files_in(opts["extension_modules"]) if keeps else {}, "roots": roots, "copied": None})
    use_modules_of([str(opts["saltenv"])] if opts.get("saltenv") else [])


def _keep(known: Any) -> None:
    files.write_json(_MODULES, known, _MODULES + ".draft")


def use_modules_of(environments: List[str]) -> bool:
    """Give Salt the custom modules of these environments, and return whether it had others."""
    with open(_MODULES, encoding="ascii") as file:
        known = json.load(file)
    wanted = {**known["synced"], **modules.sources(known["roots"], environments)}
    if wanted == known["copied"]:
        return False
    modules.install(wanted, run.path("extmods"))
    _keep(dict(known, copied=wanted))
    return True
