"""The executor of every salt-call that the plugin starts in the guest."""

from typing import Any, Dict, List

from packer_salt import masterless, run, start
from packer_salt.salt_types import Context, Function, Keywords, Loader, Opts, Returned
from packer_salt.ssh import ssh_guest

# Salt's loader provides these.
__salt__: Loader
__context__: Context


def execute(opts: Opts, data: Dict[str, Any], func: Function, args: List[object], kwargs: Keywords) -> Returned:
    if run.by_hand:
        start.prepare_executor(opts)
        return masterless.execute_by_hand(opts, __salt__, __context__, data["fun"], args, kwargs)
    with start.reporting_errors():
        start.prepare_executor(opts)
        provisioner = ssh_guest if run.settings().salt_ssh else masterless
        return provisioner.execute(opts, __salt__, __context__, data["fun"], args, kwargs)
