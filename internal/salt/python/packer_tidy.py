"""The guest's script runs this when salt-call has not tidied up by itself, as after a kill."""

import sys

from packer_salt import placement, run

if __name__ == "__main__":
    run.connect()
    sys.exit(0 if placement.tidy() else 1)
