"""The guest's script runs this if salt-call has not cleaned up by itself, for example because it was killed.

With the argument `scratch`, it removes only Salt's temporary files, and leaves the trees for the rest of the run.
"""

import sys

from packer_salt import placement, run

if __name__ == "__main__":
    run.connect()
    sys.exit(0 if placement.tidy(final=sys.argv[1:] != ["scratch"]) else 1)
