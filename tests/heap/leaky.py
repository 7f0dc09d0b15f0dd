"""Runs tests/programs/leaky, and reads what `aotsym heap` prints."""

import functools
import re
import tempfile
from pathlib import Path
from typing import NamedTuple

import pytest
from builds import PROGRAMS, RUNTIME_ASYNC, Variant, repaired, scratch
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
        kind = "-runtime-async" * self.has_runtime_async
        return f"net{self.variant.net}-{self.variant.config}-{gc}{kind}"

    @property
    def has_runtime_async(self):
        """In the program's own methods. The class library of .NET 11 always has it."""
        return RUNTIME_ASYNC in self.variant.properties


MAIN = Setup(NEWEST, True)
NET11 = Setup(Variant("leaky", 11, properties=WITH_SERVER), True)
NET11_ASYNC = Setup(Variant("leaky", 11, properties=(RUNTIME_ASYNC,)), False)
QUICK = [MAIN, Setup(OLDEST, False), NET11, NET11_ASYNC]
SLOW = [
    Setup(NEWEST, False),
    Setup(Variant("leaky", 10, "Debug"), False),
    Setup(Variant("leaky", 9, "Release", properties=WITH_SERVER), True),
    Setup(Variant("leaky", 9, "Release", properties=WITH_SERVER), False),
    Setup(Variant("leaky", 8, "Release", properties=WITH_SERVER), True),
    Setup(Variant("leaky", 11, "Debug"), False),
    Setup(Variant("leaky", 11, "Debug", properties=(RUNTIME_ASYNC,)), False),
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


@functools.cache
def tangled(setup):
    """A core with the chains of Tangles.cs too."""
    with running(setup) as leaky:
        leaky.ask("tangle")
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


def chains(text):
    """The count and the lines of each kind of chain that --async prints."""
    found = re.findall(
        r"^(\d+) chains?, such as 0x\w+:\n((?:  .*\n)+)", without_folders(text), re.M
    )
    return [(int(count), [line.strip() for line in lines.splitlines()]) for count, lines in found]


def without_folders(text):
    return re.sub(r" at /\S*/", " at ", text)
