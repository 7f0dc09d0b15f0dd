"""The builds of tests/programs/exhibits, and the debuggers to try them in."""

import functools
import re
from pathlib import Path

import pytest
from builds import RUNTIME_ASYNC, Variant, repaired, scratch
from debuggers import debug, marked_line

DEBUG, RELEASE = Variant("exhibits", 8, "Debug"), Variant("exhibits", 10, "Release")
NET11 = Variant("exhibits", 11, "Release")
CONFIGS = ("Debug", "Release")
X64 = [Variant("exhibits", net, config) for net in (8, 9, 10, 11) for config in CONFIGS]
X64 += [Variant("exhibits", 11, config, properties=(RUNTIME_ASYNC,)) for config in CONFIGS]
NET11 = Variant("exhibits", 11, "Release")
ARM64 = Variant("exhibits", 10, "Debug", "arm64")
USUAL, NEWEST = ["gdb", "lldb"], ["gdb18", "lldb21"]
SOURCE_ROOT = "/_/old museum/"


def cases(quick, slow=()):
    """Parameters from tuples. Those of `slow` that are not in `quick` get that mark."""
    marks = {case: [pytest.mark.slow] for case in slow} | {case: [] for case in quick}
    return [pytest.param(case, id="-".join(map(str, case)), marks=m) for case, m in marks.items()]


def setups(*quick_variants, variants=X64, emulated=False):
    """(debugger, variant): the usual debuggers on each variant, and the newest on two."""
    slow = [(kind, variant) for variant in variants for kind in USUAL]
    slow += [(kind, v) for v in (DEBUG, RELEASE) if v in variants for kind in NEWEST]
    slow += [(kind, ARM64) for kind in USUAL if emulated]
    return cases([(kind, variant) for variant in quick_variants for kind in USUAL], slow)


def extended(setup, **options):
    kind, variant = setup
    return debug(kind, repaired(variant), extension=True, **options)


def run_to_values(d):
    if d.build.variant.config == "Debug":
        d.run_to("VALUES")
    else:  # where that line may have no code of its own
        d.run_to_method("Program.Show<T>")


@functools.cache
def core_at_values(variant):
    core = Path(scratch().name) / f"{variant}.core"
    with debug("gdb", repaired(variant)) as d:
        run_to_values(d)
        d.command(f"gcore {core}")
    return core


def place(d, method, marker):
    """A line of a stack, as the commands print it."""
    file, line = marked_line(d.build.project, marker)
    return f"at Museum.{method} in {SOURCE_ROOT}{file}:{line}"


def without_addresses(text):
    return re.sub(r"0x[0-9a-f]{9,}", "ADDRESS", text)


def lines(text):
    return [line.strip() for line in without_addresses(text).splitlines()]


def assert_calm(d):
    """Nothing that the debugger wrote tells of a fault in the extension."""
    log = d.log.read_text()
    assert "Traceback" not in log and "Python Exception" not in log, log[-3000:]
