"""The guest's script runs this when salt-call has not tidied up by itself, as after a kill.

With the argument `scratch` it removes only Salt's scratch files, as the run goes on after a reboot.
"""

import sys

from packer_salt import placement, run

if __name__ == "__main__":
    run.connect()
    sys.exit(0 if placement.tidy(final=sys.argv[1:] != ["scratch"]) else 1)
