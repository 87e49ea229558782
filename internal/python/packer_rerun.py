"""The entry point of the salt-call command that a failed run keeps for the user, with -on-error=ask or abort."""

import os
import sys

from packer_salt import rerun, run

if __name__ == "__main__":
    os.umask(0o022)
    run.connect(os.devnull)
    sys.exit(rerun.salt_call(sys.argv[1:]))
