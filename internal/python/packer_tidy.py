"""The guest's script runs this to clean up what salt-call has not, for example because it was killed.

An argument limits it to one part:

    scratch        Salt's temporary files; the trees stay for the rest of the run
    pause          the same, just before a reboot; it also lists the files that have to outlast that
    traces         what other salt-calls have left
    hidden FOLDER  that folder, where it lies below the mounts that states have made
"""

import sys

from packer_salt import files, run
from packer_salt.cleanup import mounts, traces
from packer_salt.placing import placement


def tidy(part: str = "all", folder: str = "") -> bool:
    if part in ("scratch", "pause"):
        return placement.tidy(final=False, before_reboot=part == "pause")
    if part == "traces":
        return traces.remove()
    if part == "hidden":
        mounts.below_new_mounts(lambda: files.remove_all(folder))
        return True
    return all([traces.remove(), placement.tidy()])


if __name__ == "__main__":
    run.connect()
    sys.exit(0 if tidy(*sys.argv[1:]) else 1)
