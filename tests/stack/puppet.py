"""A test program that runs until it is killed, and obeys a command on each line of its input."""

import contextlib
import os
import resource
import subprocess
import time

from tools import ENVIRONMENT, run


def wait_until(condition, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.01)


class Puppet:
    def __init__(self, build, process, folder):
        self.build, self.process, self.pid, self.folder = build, process, process.pid, folder

    @classmethod
    @contextlib.contextmanager
    def started(cls, build, folder=None, env=None, launcher=()):
        """`folder` is where it runs and leaves its cores. One arena keeps those small."""
        with subprocess.Popen(
            [*launcher, build.binary],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            encoding="utf-8",
            cwd=folder,
            env=os.environ | ENVIRONMENT | {"MALLOC_ARENA_MAX": "1"} | (env or {}),
        ) as process:
            try:
                yield cls(build, process, folder)
            finally:
                process.kill()

    def line(self):
        line = self.process.stdout.readline()
        assert line, f"the program ended with {self.process.wait()}"
        return line.removesuffix("\n")

    def tell(self, command):
        print(command, file=self.process.stdin, flush=True)

    def ask(self, command):
        self.tell(command)
        return self.line()

    def gdb(self, *lines):
        """Attaches a gdb that reads no symbols but the program's own ELF ones."""
        quick = ["--readnever", "-iex", "set auto-solib-add off", "-iex", "set auto-load off"]
        commands = [word for line in lines for word in ("-ex", line)]
        run("gdb", "-nx", "-batch", *quick, "-p", self.pid, *commands)

    def core_after(self, ending):
        """The core that the kernel, or qemu, writes once `ending` has been called."""
        resource.prlimit(self.pid, resource.RLIMIT_CORE, (resource.RLIM_INFINITY,) * 2)
        ending()
        self.process.wait(300)
        cores = sorted(self.folder.glob("qemu_*.core")) + sorted(self.folder.glob("core*"))
        assert cores, "no core was written; /proc/sys/kernel/core_pattern must be `core`"
        return cores[0]
