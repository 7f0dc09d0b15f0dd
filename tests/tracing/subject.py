"""Runs tests/programs/traced, and traces it."""

import contextlib
import os
import re
import shutil
import subprocess
import threading
from pathlib import Path

import pytest
import trace_event
from diagnostics import PATIENCE, Client, dial, samples, wait_until
from tools import ENVIRONMENT, run, short_folder
from traced import MODES, variant

QEMU = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
USUAL = [variant(8, "standalone"), variant(10, "feed")]
ELEVEN = [variant(11, mode) for mode in MODES]
X64 = [variant(net, mode) for net in (8, 9, 10, 11) for mode in MODES]
ARM64 = [variant(10, "standalone", arch="arm64"), variant(8, "feed", arch="arm64")]
ARM64 += [variant(11, "feed", arch="arm64")]
DEBUG = [variant(9, "standalone", config="Debug")]
TYPES = ["Traced.Small", "Traced.Wide", "int[]", "double[]", "short[]"]  # of `mix` and `cycle`


def uses_runtime_eventpipe(variant):
    return MODES["feed"][0] in variant.properties


def over(variants, quick=USUAL):
    """Parametrizes a test by `variant`. All but the `quick` ones are slow."""
    marks = {v: [] if v in quick else [pytest.mark.slow] for v in variants}
    return pytest.mark.parametrize(
        "variant", [pytest.param(v, id=str(v), marks=marks[v]) for v in variants]
    )


# What the runtime takes part in is also run on its newest release, in both modes.
everywhere = over(X64 + ARM64 + DEBUG, USUAL + ELEVEN)
on_x64 = over(X64)
on_x64_and_the_newest = over(X64, USUAL + ELEVEN)
with_own_server = over([v for v in X64 if not uses_runtime_eventpipe(v)])
with_runtime_server = over([v for v in X64 if uses_runtime_eventpipe(v)], USUAL + ELEVEN)


class Subject:
    def __init__(self, process, folder):
        self.process, self.pid, self.folder = process, process.pid, folder
        self.client = Client(lambda: dial(self.socket()))

    def sockets(self):
        return list(self.folder.glob(f"dotnet-diagnostic-{self.pid}-*-socket"))

    def socket(self):
        return wait_until(self.sockets, "the socket is there")[0]

    def line(self):
        watchdog = threading.Timer(PATIENCE, self.process.kill)  # for a program that hangs
        watchdog.start()
        try:
            line = self.process.stdout.readline()
        finally:
            watchdog.cancel()
        assert line, f"the program ended with {self.process.wait()}"
        return line.strip()

    def tell(self, *command):
        print(*command, file=self.process.stdin, flush=True)
        return self.line()

    def finish(self):
        self.process.stdin.close()
        assert self.process.wait(PATIENCE) == 0

    def trace(self, providers, *commands, **options):
        """What is recorded while the program carries out the commands. `answers` are its own."""
        session = self.client.start(*providers, **options).read()
        self.answers = [self.tell(command) for command in commands]
        return trace_event.read(session.stop())

    def tool(self, name, *arguments, **options):
        """Runs a stock tool, which looks for the socket in TMPDIR."""
        return run(
            trace_event.TOOLS / name, *arguments, env={"TMPDIR": str(self.folder)}, **options
        )

    def status(self, key, thread=None):
        text = Path(f"/proc/{self.pid}/task/{thread or self.pid}/status").read_text()
        return re.search(rf"^{key}:\s*(\S+)", text, re.MULTILINE)[1]

    def wakings(self, thread):
        return int(self.status("voluntary_ctxt_switches", thread))

    def await_rest(self):
        """Until all threads sleep, and none has run since the last look. Nobody may be tracing."""
        looks = [None]

        def is_still():
            try:
                threads = os.listdir(f"/proc/{self.pid}/task")
                is_asleep = {self.status("State", thread) for thread in threads} == {"S"}
                looks.append(is_asleep and [self.wakings(thread) for thread in threads])
            except (FileNotFoundError, ProcessLookupError):  # one has just ended
                return False
            return looks[-1] and looks[-1] == looks[-2]

        wait_until(is_still, "the threads sleep")

    def await_trace(self, condition, what):
        """The first short trace by the wall clock that meets the condition."""
        return wait_until(lambda: condition(trace := self.trace([samples()])) and trace, what)


@contextlib.contextmanager
def launched(build, env=None, arguments=()):
    """The binary alone, without its symbol file, as it is deployed."""
    with short_folder() as folder:
        binary = shutil.copy(build.binary, folder)
        command = [*QEMU * (build.variant.arch == "arm64"), binary, *arguments]
        env = os.environ | ENVIRONMENT | {"TMPDIR": str(folder)} | (env or {})
        if build.variant.arch == "arm64":  # qemu is slow to reserve the default 256 GB
            env["DOTNET_GCHeapHardLimit"] = "20000000"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        with subprocess.Popen(command, cwd=folder, env=env, **pipes) as process:
            try:
                yield Subject(process, folder)
            finally:
                process.kill()


@contextlib.contextmanager
def running(build, env=None):
    """It must still be well at the end."""
    with launched(build, env) as subject:
        assert subject.line() == "ready"
        yield subject
        subject.finish()
