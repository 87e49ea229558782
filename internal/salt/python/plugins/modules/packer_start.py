"""The id_function of the small configuration that salt-call is started with. It never returns."""

import os
import sys


def _find_package() -> None:
    sys.path.append(os.path.dirname(os.path.dirname(os.path.dirname(__file__))))


def salt_call() -> None:
    """Run salt-call anew, on the guest's own configuration."""
    _find_package()
    from packer_salt import start

    start.salt_call()


def place() -> None:
    """Only place the trees and the configuration files."""
    _find_package()
    from packer_salt import start

    start.place()


def by_hand() -> None:
    """Run salt-call for a user, on what a failed run has kept."""
    _find_package()
    from packer_salt import start

    start.by_hand()
