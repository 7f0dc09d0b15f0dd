"""Runs tests/programs/leaky, and reads what `aotsym heap` prints."""

import functools
import re
import tempfile
from pathlib import Path
from typing import NamedTuple

import pytest
from builds import PROGRAMS, Variant, repaired, scratch
from stack.puppet import Puppet, wait_until
from tools import aotsym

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


class Leaky(Puppet):
    def __init__(self, build, process, folder):
        super().__init__(build, process, folder)
        assert self.line() == "ready"

    def settle(self):
        """Waits until the main thread reads its next command, and so allocates no more."""
        call = Path(f"/proc/{self.pid}/syscall")
        wait_until(lambda: call.read_text().startswith("0 "), "it calls read")

    def heap(self, *words, **options):
        self.settle()
        return aotsym("heap", "-p", self.pid, *words, **options).stdout

    def gcore(self, core, *first):
        """Writes a core after the gdb commands `first`, and leaves the program running."""
        self.settle()
        self.gdb(*first, f"gcore {core}")
        return Core(self.build.binary, core)

    def crash(self):
        return Core(self.build.binary, self.core_after(lambda: self.tell("crash")))


def running(setup, env=None, launcher=(), folder=None):
    small = {"DOTNET_GCHeapHardLimit": "0x10000000"}  # a core holds all that is reserved
    collector = SERVER if setup.is_server else WORKSTATION
    return Leaky.started(repaired(setup.variant), folder, small | collector | (env or {}), launcher)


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
