"""Finish unpacking portable Salt in a guest without tar, as onedir.go describes.

Standard input is the .tar.gz archive. The argument matches the names of Python's packages, which the shell left out.
"""

import os
import re
import sys
import tarfile


def unpack(in_packages: str) -> None:
    with tarfile.open(fileobj=sys.stdin.buffer, mode="r|gz", bufsize=1 << 16) as archive:
        # Unpack as tar does. By default, Python 3.14 refuses links to absolute paths.
        archive.extraction_filter = lambda entry, _folder: entry
        for entry in archive:
            links_to_package = entry.islnk() and re.match(in_packages, os.path.normpath(entry.linkname))
            if links_to_package or re.match(in_packages, os.path.normpath(entry.name)):
                # The files belong to whoever unpacks them, as with tar -o.
                entry.uid, entry.gid, entry.uname, entry.gname = os.geteuid(), os.getegid(), "", ""
                archive.extract(entry)
            elif entry.isreg():
                # Python ignores its compiled files if the sources' modification times have changed.
                os.utime(entry.name, (entry.mtime, entry.mtime))


if __name__ == "__main__":
    unpack(sys.argv[1])
