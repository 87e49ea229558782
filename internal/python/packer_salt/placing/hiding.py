"""Finds the guest's own files that would hide an uploaded file in another root, since Salt takes the first match."""

import os
from typing import Dict, Iterable, List, Set, Tuple

from packer_salt.files import below, is_folder
from packer_salt.placing.trees import Tree


def find(trees: List[Tree], environments: List[List[str]]) -> Dict[Tree, List[str]]:
    """Return the names of those files in each tree. Each of `environments` lists roots that Salt searches together.

    The trees have to be incoming, with their earlier uploads removed.
    """
    found: Dict[Tree, Set[str]] = {tree: set() for tree in trees}
    for roots in environments:
        uploaded = [place for root in roots for place in _uploaded_as(root, trees)]
        for tree, folder in uploaded:
            others = [below(other.incoming, at) for other, at in uploaded if (other, at) != (tree, folder)]
            # If it is a file or a link, all of it is in the way of the upload.
            if not folder or is_folder(below(tree.root, folder[:-1])):
                found[tree].update(folder + name for name in _hiding(below(tree.root, folder), "", others))
    return {tree: sorted(names) for tree, names in found.items()}


def _uploaded_as(root: str, trees: List[Tree]) -> List[Tuple[Tree, str]]:
    """Return the tree that has this root, if any, with the root's place in it: "" or "NAME/"."""
    parent, name = os.path.split(root)
    return [(tree, "") for tree in trees if tree.root == root] or [
        (tree, name + "/") for tree in trees if tree.root == parent and is_folder(below(tree.incoming, name))
    ]


def _hiding(root: str, folder: str, others: List[str]) -> Iterable[str]:
    for entry in os.listdir(below(root, folder)) if others else []:
        name = folder + entry
        with_folder = [other for other in others if os.path.isdir(below(other, name))]
        if is_folder(below(root, name)):
            yield from _hiding(root, name + "/", with_folder)
            continue
        # Salt looks for x.sls in every root before it looks for x/init.sls.
        rivals = [name, name[: -len(".sls")] + "/init.sls"] if name.endswith(".sls") else [name]
        links_to_folder = with_folder and os.path.isdir(below(root, name))
        if links_to_folder or any(os.path.isfile(below(other, rival)) for other in others for rival in rivals):
            yield name
