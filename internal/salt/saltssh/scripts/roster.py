"""
The roster of a Packer build, loaded by salt-ssh on the host.

salt-ssh asks for its targets before it does anything else, which makes this the place to prepare
its process too. A flat roster would not do: it is rendered with Jinja.
"""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
from typing import Any, Dict, List, Tuple

import salt.client.ssh.shell
import salt.client.ssh.state
import salt.fileclient
import salt.utils.url
import salt.version

__opts__: Dict[str, Any]

# For each environment, lists of salt:// addresses.
References = Dict[str, List[List[str]]]


def targets(tgt: str, tgt_type: str = "glob", **kwargs: Any) -> Any:
    settings = __opts__["packer_salt"]
    # salt-ssh is started while the guest is still being prepared. Its input ends when that is done.
    sys.stdin.read()
    _discard_stale_thin(os.path.join(__opts__["cachedir"], "thin"))
    _run_ssh_without_terminal()
    _stage_files_in(__opts__["cachedir"])
    _send_pillar_ahead(__opts__["cachedir"])
    _leave_out_tree(settings["environments"], settings["tree"])
    with open(settings["roster"], encoding="utf-8") as file:
        return json.load(file)


def _discard_stale_thin(folder: str) -> None:
    """Salt itself packs again only for a new version, not for new extensions or options."""
    packages = sorted(
        name for path in sys.path if os.path.isdir(path) for name in os.listdir(path) if name.endswith("-info")
    )
    options = sorted((key, str(__opts__[key])) for key in __opts__ if key.startswith(("thin_", "ssh_ext_")))
    options = [(key, value) for key, value in options if key != "thin_dir"]
    stamp = hashlib.sha256(repr((salt.version.__version__, sys.version, packages, options)).encode()).hexdigest()

    os.makedirs(folder, exist_ok=True)
    with open(os.path.join(folder, "stamp"), "a+", encoding="ascii") as file:
        file.seek(0)
        if file.read() == stamp:
            return
        if os.path.exists(os.path.join(folder, "thin.tgz")):
            os.remove(os.path.join(folder, "thin.tgz"))
        file.truncate(0)
        file.write(stamp)


def _run_ssh_without_terminal() -> None:
    """
    Salt reads ssh through a terminal, 1 kB every 10 ms, and takes "(yes/no)" in a state's output
    for a question about the host key. Our server asks nothing.
    """
    shell = salt.client.ssh.shell.Shell
    if not hasattr(shell, "_split_cmd"):
        return

    def run(self: Any, cmd: str, *args: Any, **kwargs: Any) -> Tuple[str, str, int]:
        done = subprocess.run(
            self._split_cmd(cmd), stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace"
        )
        return done.stdout, done.stderr, done.returncode

    shell._run_cmd = run


def _stage_files_in(cachedir: str) -> None:
    """From Salt 3007, cp.cache_file in an SLS would write to the host at the path of the guest's thin folder."""
    initialise = salt.fileclient.FSClient.__init__

    def initialise_privately(self: Any, *args: Any, **kwargs: Any) -> None:
        initialise(self, *args, **kwargs)
        self._master_staging_root = lambda: cachedir
        # cp.get_file_str then has to read the host's copy, not the guest's path.
        if hasattr(type(self), "_master_staging_root"):
            usual = self.get_cachedir
            self.get_cachedir = lambda cachedir=None, master=True: usual(cachedir, master and cachedir is not None)

    salt.fileclient.FSClient.__init__ = initialise_privately


def _send_pillar_ahead(cachedir: str) -> None:
    """What an SLS file calls in the guest, such as a custom module or match.pillar, would see no pillar there."""
    run = salt.client.ssh.Single.cmd_block
    sent = ["{}"]

    def run_with_pillar(self: Any, *args: Any, **kwargs: Any) -> Any:
        if self.fun not in ("test.opts_pkg", "state.pkg"):
            pillar = json.dumps(_unmasked(self.opts.get("pillar") or {}), default=str)
            if pillar != sent[0]:
                with tempfile.NamedTemporaryFile("w", dir=cachedir, encoding="ascii") as file:
                    print(pillar, file=file, flush=True)
                    self.shell.send(file.name, self.thin_dir + "/packer_pillar.json")
                sent[0] = pillar
        return run(self, *args, **kwargs)

    salt.client.ssh.Single.cmd_block = run_with_pillar


def _unmasked(pillar: Any) -> Any:
    """Salt 3008 wraps the pillar in types that hide its values."""
    return getattr(sys.modules.get("salt.utils.secret"), "expose", lambda value: value)(pillar)


def _leave_out_tree(environments: List[str], tree: str) -> None:
    """The guest has the whole state tree already, so salt-ssh need not pack its files with the pillar."""
    find = salt.client.ssh.state.lowstate_file_refs

    def in_tree(address: str, saltenv: str) -> bool:
        path, named_env = salt.utils.url.parse(address)
        if (named_env or saltenv) not in environments:
            return False
        # A folder may go on in another root or backend.
        alone = __opts__["file_roots"][named_env or saltenv] == [tree] and __opts__["fileserver_backend"] == ["roots"]
        return (os.path.exists if alone else os.path.isfile)(os.path.join(tree, path.lstrip("/")))

    def find_others(*args: Any, **kwargs: Any) -> References:
        return {
            saltenv: [[address for address in group if not in_tree(address, saltenv)] for group in groups]
            for saltenv, groups in find(*args, **kwargs).items()
        }

    salt.client.ssh.state.lowstate_file_refs = find_others
