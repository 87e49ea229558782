"""Makes the host render pillar and states as the guest's own Salt would."""

from packer_salt import hooks
from packer_salt.salt_types import Connection, Function, Grains, Loader, Opts, Pillar, Returned, SSHFunctions
from packer_salt.settings import HostSettings

# salt-ssh takes these from the master's configuration, where salt-call takes them from the minion's.
RENDERING_OPTIONS = """
    allow_undefined decrypt_pillar decrypt_pillar_default decrypt_pillar_delimiter decrypt_pillar_renderers
    default_top env_order ext_pillar_first failhard jinja_env jinja_lstrip_blocks jinja_sls_env jinja_trim_blocks
    nodegroups pillar_includes_override_sls pillar_merge_lists pillar_raise_on_missing pillar_source_merging_strategy
    pillarenv_from_saltenv renderer renderer_blacklist renderer_whitelist state_aggregate state_auto_order
    state_top state_top_saltenv top_file_merging_strategy
""".split()

# salt-ssh answers these on the host with simpler versions of its own: its pillar.get merges
# no lists, its pillar.item and grains.item find no nested key, and its grains.has_value misses False.
READING_FUNCTIONS = """
    config.get config.merge config.option grains.get grains.has_value grains.item pillar.get pillar.item pillar.keys
""".split()

# salt-ssh's connection for the whole run.
_connection: Connection = None
_real_functions: Loader = None


def install() -> None:
    hooks.wrap("guest-options", _note_connection)


def _note_connection(usual: Function, connection: Connection) -> Returned:
    global _connection, _real_functions
    _connection, _real_functions = connection, None
    if hooks.needed("real-pillar"):
        hooks.get("real-pillar").set(False)
    return usual(connection)


def connection() -> Connection:
    hooks.require_used("guest-options")
    return _connection


def adopt_options(guest: Opts) -> None:
    """Take the guest's options, for which salt-ssh asks before it renders anything."""
    _connection.id = guest["id"]
    # Older releases write to this folder on the host.
    guest["cachedir"] = _connection.opts["cachedir"]
    # SLS files are decrypted on the host too.
    if "gpg_keydir" in _connection.opts:
        guest.update({name: _connection.opts[name] for name in ("gpg_keydir", "gpg_decrypt_must_succeed")})
    set_by_user = HostSettings(**_connection.opts["packer_salt"]).master_options
    for name in RENDERING_OPTIONS:
        if name in guest and name not in set_by_user:
            _connection.opts[name] = _connection.fsclient.opts[name] = guest[name]


def adopt_grains(functions: SSHFunctions, grains: Grains) -> None:
    """Replace the grains in place in each of Salt's loaders, since templates hold references to those copies."""
    loaders = [functions.wfuncs] if _real_functions is None else [functions.wfuncs, _real_functions]
    for known in [functions.opts["grains"], *(loader.pack["__grains__"] for loader in loaders)]:
        known.update(grains)
        for name in known.keys() - grains.keys():
            del known[name]


def pillar(functions: SSHFunctions) -> Pillar:
    """Return the pillar that SLS files see, including the pillar= argument, or None before it has been rendered."""
    return functions.wfuncs.pack["__pillar__"] if hasattr(functions.wfuncs, "pack") else None


def real_function(functions: SSHFunctions, name: str) -> Returned:
    """Return one of READING_FUNCTIONS as salt-call has it."""
    global _real_functions
    if _real_functions is None:
        _real_functions = hooks.get("real-functions")(functions.opts)
    _real_functions.pack["__pillar__"] = pillar(functions)
    return _real_functions[name]
