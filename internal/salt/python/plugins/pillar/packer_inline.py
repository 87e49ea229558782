"""An ext_pillar that serves a template's inline pillar from a YAML file."""

import copy
import sys
import types
from typing import Any

import salt.utils.yaml


def ext_pillar(minion_id: str, pillar: Any, path: str) -> Any:
    """Return the file's data, which is read once so that the file can then be deleted."""
    # Salt executes this module anew for each rendering, so the data is kept outside it.
    kept = vars(sys.modules.setdefault("packer_inline_pillar", types.ModuleType("packer_inline_pillar")))
    if path not in kept:
        with open(path, encoding="ascii") as file:
            kept[path] = salt.utils.yaml.safe_load(file)
    return copy.deepcopy(kept[path])
