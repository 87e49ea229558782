"""The salt-call that a failed run keeps for the user leads here."""

import os
import sys

from packer_salt import rerun, run

if __name__ == "__main__":
    os.umask(0o022)
    run.connect(os.devnull)
    sys.exit(rerun.salt_call(sys.argv[1:]))
