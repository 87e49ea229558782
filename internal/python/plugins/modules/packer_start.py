"""The entry points of our code in the guest. None of them returns.

salt-call is started with a small configuration that names one of them as its id_function; see packer_salt/start.py.
"""

import os
import sys


def _find_package() -> None:
    sys.path.append(os.path.dirname(os.path.dirname(os.path.dirname(__file__))))


def salt_call() -> None:
    """Start salt-call again, with our hooks and the guest's own configuration."""
    _find_package()
    from packer_salt import start

    start.salt_call()


def place() -> None:
    """Only place the trees and the configuration files."""
    _find_package()
    from packer_salt import start

    start.place()


def by_hand() -> None:
    """Run salt-call for a user who is debugging a failed run, with the files that the run has kept."""
    _find_package()
    from packer_salt import start

    start.by_hand()
