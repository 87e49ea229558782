"""The executor of every salt-call that the plugin starts in the guest."""

from typing import Any, Callable, Dict, List

from packer_salt import masterless, run, start
from packer_salt.ssh import ssh_guest

# Salt's loader provides these.
__salt__: Dict[str, Callable[..., Any]]
__context__: Dict[str, Any]


def execute(opts: Any, data: Dict[str, Any], func: Any, args: List[Any], kwargs: Dict[str, Any]) -> Any:
    if run.by_hand:
        start.prepare_executor(opts)
        return masterless.execute_by_hand(opts, __salt__, __context__, data["fun"], args, kwargs)
    with start.reporting_errors():
        start.prepare_executor(opts)
        provisioner = ssh_guest if run.settings().salt_ssh else masterless
        return provisioner.execute(opts, __salt__, __context__, data["fun"], args, kwargs)
