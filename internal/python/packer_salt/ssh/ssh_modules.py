"""Gives the host's salt-ssh, and the guest, the custom modules that salt-call would have."""

import copy
import functools
import json
import os
from typing import List

from packer_salt import hooks, modules, run
from packer_salt.salt_types import Connection, FileClient, Function, Returned
from packer_salt.ssh import ssh_relay

# These are the kinds of custom module that rendering can use.
HOST_KINDS = ("matchers", "modules", "pillar", "renderers", "sdb", "serializers", "tops", "utils", "wrapper")


def install(roots: modules.Roots, target: str) -> None:
    """target is the host's extension_modules."""
    hooks.wrap("sent-modules", functools.partial(_pack_other_modules, roots, target))
    hooks.wrap("guest-options", functools.partial(_render_with_modules, roots, target))


def _pack_other_modules(roots: modules.Roots, target: str, pack: Function, client: FileClient) -> Returned:
    """Pack only the modules from outside the block's roots and our plugins, since the guest has those already."""
    opts, others = client.opts, copy.copy(client)
    own_plugins = run.lasting("python", "plugins")
    others.opts = dict(
        opts,
        file_roots={
            name: [root for root in folders if root not in roots.get(name, [])]
            for name, folders in opts["file_roots"].items()
        },
        module_dirs=[folder for folder in opts["module_dirs"] if folder not in (target, own_plugins)],
        extension_modules=os.path.join(target, "none"),
    )
    return pack(others)


def _render_with_modules(roots: modules.Roots, target: str, render: Function, connection: Connection) -> Returned:
    def use(environments: List[str]) -> None:
        found = modules.sources(roots, environments)
        modules.install({name: found[name] for name in found if name.split(os.sep)[0] in HOST_KINDS}, target)

    use([])
    if modules.depend_on_environment(roots):
        chosen = connection.kwargs.get("saltenv")
        environments = [str(chosen)] if chosen else modules.environments_of(_top(render, connection))
        use(environments)
        ssh_relay.send_json(connection, run.SALTENVS_FILE, environments)
        # The salt-call that has served the top file has loaded its grains and modules already.
        ssh_relay.relay.start_anew()
    return render(connection)


def _top(render: Function, connection: Connection) -> Returned:
    """Return the result of state.show_top, or None on an error, which Salt reports when it renders the states."""
    asking = copy.copy(connection)
    asking.fun, asking.args, asking.kwargs = "state.show_top", [], {}
    # Salt closes the file client after a state function.
    asking.fsclient = type(connection.fsclient)(connection.fsclient.opts)
    asking.context = dict(connection.context, fileclient=asking.fsclient)
    answer, status = render(asking)
    return None if status else json.loads(answer)["local"].get("return")
