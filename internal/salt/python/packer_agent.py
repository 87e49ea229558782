"""Carries out salt-ssh's commands in the guest, with the rights of the supervisor that started it.

Requests are the files request-1, request-2 and so on, each in the inbox or the vault: a line of
JSON, then the contents of the files that it lists. Replies are messages of the Go package `wire`.
"""

import contextlib
import json
import os
import pathlib
import platform
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from typing import IO, Any, Dict, Tuple

from packer_salt import run
from packer_salt.wire import Channel

# The descriptor that leads to the plugin.
PLUGIN = 9
# The seconds for which an unfinished request may stay as it is.
STALLED = 90
# These hold the pillar.
PRIVATE_FILES = ("salt_state.tgz", os.path.basename(run.CALL_FILE))


class Agent:
    def __init__(self, inbox: str, vault: str) -> None:
        self.work, self.vault = run.WORK, vault
        self.thin = run.path("thin")
        self.owners = {folder: os.stat(folder).st_uid for folder in (vault, inbox)}
        self.host_cache = run.settings()["salt_ssh"]["host_cache"]

        # salt-call is started without our descriptors, so it reports through a named pipe. Our own
        # messages take the same way, which keeps them behind what it has said.
        self.events = run.path("events")
        os.mkfifo(self.events, 0o600)
        self.pipe = os.open(self.events, os.O_RDWR)
        self.send = Channel(run.settings()["token"], self.pipe).send
        self.forwarder = threading.Thread(target=self.forward, args=(open(self.events, "rb"),), daemon=True)
        self.forwarder.start()

    def forward(self, lines: IO[bytes]) -> None:
        with open(PLUGIN, "wb") as plugin:
            for line in lines:
                plugin.write(line)
                plugin.flush()

    def flush(self) -> None:
        os.close(self.pipe)
        # A process that Salt forked may still hold the pipe.
        self.forwarder.join(1)

    def serve(self) -> None:
        with open(run.path(run.ENVIRONMENT_FILE), "w", encoding="ascii") as file:
            json.dump(dict(os.environ), file)
        self.provide_scp()
        vault = os.statvfs(self.vault)
        self.send("ready", json.dumps({"work": self.work, "room": vault.f_bavail * vault.f_frsize}))
        self.unpack_thin()

        number, previous = 0, ""
        while True:
            number += 1
            request, contents = self.receive(f"request-{number}")
            if self.host_cache in request["command"]:
                self.lend_cache(self.host_cache)
            # On disk, the work folder is the one that states do not empty.
            private = self.vault if request["in_memory"] else self.work
            with contents:
                for file in request["files"]:
                    store(contents, file["path"], file["size"], private)
            if not request["command"]:
                if request["marker"]:
                    pathlib.Path(self.work, request["marker"]).touch()
                return
            reply = self.run(request["command"])
            if "Traceback (most recent call last)" in reply["stderr"]:
                self.check_salt_starts()
            # Packer's sftp sets a file's mode after it has written it, so it cannot go at once.
            with contextlib.suppress(FileNotFoundError):
                os.remove(previous)
            previous = contents.name
            self.restore_folders()
            self.send("reply", json.dumps(reply))

    def provide_scp(self) -> None:
        """salt-ssh insists on an scp in the guest, although none of its files come that way."""
        if not shutil.which("scp"):
            os.mkdir(self.work + "/bin")
            os.symlink("/bin/sh", self.work + "/bin/scp")
            os.environ["PATH"] += os.pathsep + self.work + "/bin"

    def unpack_thin(self) -> None:
        """Unpack the cached Salt, if it came along, while salt-ssh is still starting."""
        archive = self.work + "/thin.tgz"
        if os.path.exists(archive):
            os.mkdir(self.thin, 0o700)
            # Python is slower than tar, which minimal guests lack.
            command = [sys.executable, "-m", "tarfile", "--extract", archive, self.thin]
            if shutil.which("tar") and shutil.which("gzip"):
                command = ["tar", "-xzmof", archive, "-C", self.thin]
            if subprocess.call(command) != 0:
                raise OSError(f'cannot unpack Salt in "{self.work}"; check that its disk has 100 MB free')
            os.remove(archive)

    def receive(self, name: str) -> Tuple[Dict[str, Any], IO[bytes]]:
        """Wait until the request has arrived whole."""
        while True:
            for folder in self.owners:
                path = os.path.join(folder, name)
                if not os.path.exists(path):
                    continue
                contents = open(path, "rb")
                header = contents.readline()
                if header.endswith(b"\n"):
                    request = json.loads(header)
                    if os.path.getsize(path) == len(header) + sum(file["size"] for file in request["files"]):
                        return request, contents
                contents.close()
                # Packer can report an upload as done that was cut short.
                if time.time() - os.path.getmtime(path) > STALLED:
                    raise OSError(f'the upload of "{path}" was cut short')
            time.sleep(0.01)

    def run(self, command: str) -> Dict[str, Any]:
        # Unlike pipes, files end with the command even if a daemon has inherited them.
        with self.scratch() as stdout, self.scratch() as stderr:
            status = subprocess.call(["/bin/sh", "-c", command], stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr)
            return {"status": status if status >= 0 else 128 - status, "stdout": text(stdout), "stderr": text(stderr)}

    def check_salt_starts(self) -> None:
        """The host's Salt brings the libraries of the host's Python, which may be too new or too old for the guest's."""
        salt_call = self.thin + "/salt-call"
        if not os.path.exists(salt_call):
            return
        reply = self.run(f"{shlex.quote(sys.executable)} {shlex.quote(salt_call)} --version")
        if reply["status"] != 0:
            version = pathlib.Path(self.thin, "version").read_text(encoding="ascii").strip()
            error = reply["stderr"].strip().rpartition("\n")[2]
            raise OSError(
                f"the host's Salt {version} does not run on Python {platform.python_version()} ({error}); "
                "give the guest and the host's Salt the same version of Python, "
                'or use salt-masterless with install_method = "portable"'
            )

    def lend_cache(self, path: str) -> None:
        """Lead the host's cachedir, where cp.cache_file in an SLS puts files, to the guest's own."""
        if os.path.lexists(path):
            return
        # The supervisor removes what these two files name.
        for parent in reversed(pathlib.Path(path).parents):
            if not parent.exists():
                parent.mkdir()
                with open(self.work + "/made", "a", encoding="utf-8") as made:
                    print(parent, file=made)
        pathlib.Path(self.work, "link").write_text(path, encoding="utf-8")
        os.symlink(self.work + "/cache", path)

    def scratch(self) -> IO[bytes]:
        return tempfile.TemporaryFile(dir=self.vault)

    def restore_folders(self) -> None:
        """Image builds often empty /tmp and /var/tmp, and the next request needs a place."""
        for folder, owner in self.owners.items():
            if not os.path.lexists(folder):
                os.makedirs(folder, 0o700)
                os.chown(folder, owner, -1)
            if os.lstat(folder).st_uid != owner:
                raise OSError(f'"{folder}" no longer belongs to the login')


def store(contents: IO[bytes], path: str, size: int, private: str) -> None:
    if os.path.basename(path) in PRIVATE_FILES:
        link, path = path, os.path.join(private, os.path.basename(path))
        with contextlib.suppress(FileNotFoundError):
            os.remove(link)
        os.symlink(path, link)
    elif not os.path.isdir(os.path.dirname(path)) and os.path.basename(os.path.dirname(path)) == "thin":
        # Salt 3008 sends its modules before it has made the folder, and again afterwards.
        path = os.devnull
    with open(path, "wb") as file:
        for start in range(0, size, 1 << 20):
            file.write(contents.read(min(size - start, 1 << 20)))


def text(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode("utf-8", "replace")


def main() -> int:
    agent = Agent(*sys.argv[1:])
    try:
        agent.serve()
    except OSError as error:
        agent.send("fail", f"in the guest: {error}")
        return 1
    finally:
        agent.flush()
    return 0


if __name__ == "__main__":
    sys.exit(main())
