"""Warns when Salt's state_aggregate drops a package.

Salt 3006 to 3008 put the packages of the later states into `pkgs` of the first, whose `name` then no longer counts.
We look for that effect, so a release without the fault gets no warning.
"""

import contextlib
import logging
from typing import Iterator

from packer_salt.salt_types import Low

log = logging.getLogger(__name__)


@contextlib.contextmanager
def watching(low: Low) -> Iterator[None]:
    """Watch a state while Salt deals with it."""
    uses_name = low.get("state") == "pkg" and not low.get("pkgs") and not low.get("sources")
    yield
    listed = low.get("pkgs") or low.get("sources")
    if not uses_name or not listed or not low.get("__agg__"):
        return
    if not any(low["name"] in item if isinstance(item, dict) else low["name"] == item for item in listed):
        log.warning(
            'state_aggregate has made this Salt skip the package of the state "%s", which it still reports as done. '
            "Unset state_aggregate and aggregate, and set fast_packages = true instead",
            low.get("__id__"),
        )
