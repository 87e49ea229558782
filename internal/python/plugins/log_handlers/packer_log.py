"""Hands Salt's log to the plugin.

Salt loads log handlers in each of its processes, including spawned ones, which do not inherit our hooks.
So this module also sets the hooks that such a process needs.
"""

import logging
import os
import sys
from typing import Any, Dict, Iterator

# Salt's loader provides this.
__opts__: Dict[str, Any]


def setup_handlers() -> Iterator[logging.Handler]:
    folder = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
    if folder not in sys.path:
        sys.path.append(folder)
    if "packer_salt" in __opts__:
        from packer_salt.ssh import ssh_host

        handlers = ssh_host.prepare(__opts__)
    else:
        from packer_salt import start

        handlers = start.log_handlers()
    # Salt takes one handler or a generator, but no list.
    return (handler for handler in handlers)
