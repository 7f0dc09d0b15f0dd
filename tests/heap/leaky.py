"""Runs tests/programs/leaky, and reads what `aotsym heap` prints."""

import contextlib
import functools
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import pytest
from builds import PROGRAMS, Variant, repaired, scratch
from tools import ENVIRONMENT, aotsym, run

WITH_SERVER = ("ServerGarbageCollection=true",)
NEWEST, OLDEST = (
    Variant("leaky", 10, "Release", properties=WITH_SERVER),
    Variant("leaky", 8, "Debug"),
)

# Without these two, the server collector starts with one heap.
SERVER = {"DOTNET_GCDynamicAdaptationMode": "0", "DOTNET_GCHeapCount": "2"}
WORKSTATION = {"DOTNET_gcServer": "0"}


class Setup(NamedTuple):
    variant: Variant
    is_server: bool

    def __str__(self):
        gc = "server" if self.is_server else "workstation"
        return f"net{self.variant.net}-{self.variant.config}-{gc}"


MAIN = Setup(NEWEST, True)
QUICK = [MAIN, Setup(OLDEST, False)]
SLOW = [
    Setup(NEWEST, False),
    Setup(Variant("leaky", 10, "Debug"), False),
    Setup(Variant("leaky", 9, "Release", properties=WITH_SERVER), True),
    Setup(Variant("leaky", 9, "Release", properties=WITH_SERVER), False),
    Setup(Variant("leaky", 8, "Release", properties=WITH_SERVER), True),
]
setups = pytest.mark.parametrize(
    "setup", [*QUICK, *(pytest.param(s, marks=pytest.mark.slow) for s in SLOW)], ids=str
)


class Leaky:
    def __init__(self, build, process):
        self.build, self.process, self.pid = build, process, process.pid
        assert self.process.stdout.readline() == "ready\n"

    def ask(self, command):
        print(command, file=self.process.stdin, flush=True)
        line = self.process.stdout.readline()
        assert line, f"the program ended with {self.process.wait()}"
        return line.strip()

    def settle(self):
        """Waits until the main thread reads its next command."""
        deadline = time.monotonic() + 120
        while not Path(f"/proc/{self.pid}/syscall").read_text().startswith("0 "):  # read
            assert time.monotonic() < deadline
            time.sleep(0.01)

    def heap(self, *words, **options):
        return aotsym("heap", "-p", self.pid, *words, **options).stdout

    def gdb(self, *lines):
        quick = ["--readnever", "-iex", "set auto-solib-add off", "-iex", "set auto-load off"]
        commands = [word for line in lines for word in ("-ex", line)]
        run("gdb", "-nx", "-batch", *quick, "-p", self.pid, *commands)

    def gcore(self, core, *first):
        """Writes a core after the gdb commands `first`, and leaves the program running."""
        self.gdb(*first, f"gcore {core}")
        return Core(self.build.binary, core)


@contextlib.contextmanager
def running(setup, env=None, launcher=(), **options):
    build = repaired(setup.variant)
    # A core holds the collector's reserved range, and a stack for each thread.
    small = {"DOTNET_GCHeapHardLimit": "0x10000000", "MALLOC_ARENA_MAX": "1"}
    collector = SERVER if setup.is_server else WORKSTATION
    with subprocess.Popen(
        [*launcher, build.binary],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        encoding="utf-8",
        env=os.environ | ENVIRONMENT | small | collector | (env or {}),
        **options,
    ) as process:
        try:
            yield Leaky(build, process)
        finally:
            process.kill()


class Core(NamedTuple):
    program: Path
    path: Path

    def heap(self, *words, **options):
        return aotsym("heap", *self, *words, **options).stdout


GARBAGE = 77


@functools.cache
def littered(setup):
    """A core with garbage in it, and with objects that wait for a finalizer."""
    with running(setup) as leaky:
        leaky.ask(f"litter {GARBAGE}")
        leaky.settle()
        return leaky.gcore(Path(tempfile.mkdtemp(dir=scratch().name)) / "core")


def number(text):
    return int(text.replace(",", ""))


class Row(NamedTuple):
    alive: int
    size: int
    retained: int
    garbage: int


def rows(text, columns=4):
    """The figures of each type in a table."""
    found = re.findall(rf"^((?: +[-+\d,]+){{{columns}}})  (\S.*)$", text, re.M)
    return {name: [None if n == "-" else number(n) for n in row.split()] for row, name in found}


def types(text):
    return {name: Row(*figures) for name, figures in rows(text).items()}


def parts(text):
    """The figures of the heap's parts, and of the lines under them."""
    found = re.findall(r"^ *(gen \d|[a-z][a-z *]*?)((?:  +[\d,]+){2,3})$", text, re.M)
    return {name: [number(n) for n in figures.split()] for name, figures in found}


def routes(text):
    """Each path of a --why, as its root and then its hops without their addresses."""
    blocks = re.findall(r"^  \S.*\n(?:    .*\n)+", text, re.M)
    return [[re.sub(r"^0x\w+  ", "", line.strip()) for line in b.splitlines()] for b in blocks]


def line_of(comment, file="Hangs.cs"):
    """FILE:LINE of the line that ends in this comment."""
    lines = (PROGRAMS / "leaky" / file).read_text().splitlines()
    (found,) = (n for n, line in enumerate(lines, 1) if line.endswith(f"// {comment}"))
    return f"{file}:{found}"


def without_folders(text):
    return re.sub(r" at /\S*/", " at ", text)
