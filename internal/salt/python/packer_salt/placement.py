"""Places a block's trees and configuration files before Salt reads them, and tidies up afterwards."""

import contextlib
import functools
import os
import sys
from typing import Callable, Iterator, List, Tuple

from packer_salt import run, scratch
from packer_salt.config_files import ConfigFile
from packer_salt.trees import Tree
from packer_salt.wire import clip

# While this file exists, tidying up is still to be done. It names the Python with which the guest's script can do it.
UNTIDY = run.path("untidy")
PLACED = run.path("placed")


class PlacementError(Exception):
    pass


@contextlib.contextmanager
def _explaining(action: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise PlacementError(f"cannot {action}: {clip(str(error), 2000)}") from error


def _trees() -> List[Tuple[str, str, Tree]]:
    """The pillar comes last, as its root may lie in the state tree."""
    roots = run.settings()["trees"]
    return [(kind, roots[kind], Tree(kind, roots[kind])) for kind in ("states", "pillar") if roots[kind]]


def _config_files() -> List[ConfigFile]:
    uploads = [run.path("config", name) for name in ("minion", "grains")]
    return [ConfigFile(run.settings()["config_dir"], upload) for upload in uploads if os.path.exists(upload)]


def _note(text: str) -> None:
    run.channel().send("note", text)


def _note_aside(folder: str) -> None:
    if not run.settings()["clean"]:
        _note(f"Files that stood in the way are kept in {folder}")


def place() -> None:
    """A second call does nothing."""
    if os.path.exists(PLACED):
        return
    with open(UNTIDY, "wb") as file:
        file.write(os.fsencode(sys.executable))

    for kind, root, tree in reversed(_trees()):
        with _explaining(f'place the {kind} in "{root}"'):
            # On Windows, the guest's script has unpacked the upload in the root, where it inherits the root's rights.
            if os.path.isdir(run.path(kind)):
                tree.receive(run.path(kind))
            if tree.remove():
                _note(f"The files that an older release of the plugin placed are kept in {root}/{tree.old.name}")
    for kind, root, tree in _trees():
        with _explaining(f'place the {kind} in "{root}"'):
            if tree.place():
                _note_aside(f"{root}/{tree.aside.name}")
    for config_file in _config_files():
        with _explaining(f'write "{config_file.path}"'):
            config_file.place(_note_aside)

    open(PLACED, "wb").close()
    if not run.settings()["salt_ssh"]:
        run.channel().send("phase", "states")


def tidy() -> bool:
    """Remove Salt's scratch files and, with `clean`, what was placed. Return whether all went well."""
    steps: List[Callable[[], object]] = [scratch.remove_all]
    steps += [tree.discard_incoming for _, _, tree in _trees()]
    notes: List[str] = []
    if run.settings()["clean"]:
        steps += [functools.partial(file.remove, notes.append) for file in _config_files()]
        steps += [tree.remove for _, _, tree in reversed(_trees())]

    failures = []
    # One step's failure must not keep the others from running.
    for step in steps:
        try:
            step()
        except (OSError, ImportError) as error:
            failures.append(f"cannot clean up the guest: {error}")
    with contextlib.suppress(FileNotFoundError):
        os.remove(UNTIDY)
    # Packer may be gone.
    with contextlib.suppress(OSError):
        for note in notes:
            _note(note)
        for failure in failures:
            run.channel().send("fail", failure)
    return not failures
