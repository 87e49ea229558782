"""An ext_pillar that serves a template's inline pillar from a file."""


def ext_pillar(minion_id: str, pillar: object, path: str) -> object:
    # On the host, our log handler has put the package on the path.
    from packer_salt import run, values

    return values.load_cached(run.locate_secret(path))
