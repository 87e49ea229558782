"""The roster of a Packer build. A flat roster would not do: it is rendered with Jinja."""

from typing import Any, Dict

# Salt's loader provides this.
__opts__: Dict[str, Any]


def targets(tgt: str, tgt_type: str = "glob", **kwargs: object) -> object:
    # Our log handler, which Salt loads earlier, has put the package on the path.
    from packer_salt.ssh import ssh_host

    return ssh_host.targets(__opts__)
