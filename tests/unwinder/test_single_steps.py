"""At every instruction of a real program, the unwinder gives the true callers; see stepper.c."""

import re

import pytest
from builds import Variant, repaired, stock
from tools import BUILD, aotsym, run

NEWEST = Variant("stepped", 10, "Release")
X64 = [Variant("stepped", net, config) for net in (8, 9, 10, 11) for config in ("Debug", "Release")]
ARM64 = [Variant("stepped", net, "Release", "arm64") for net in (8, 10, 11)]


def each(variants):
    marks = {NEWEST: []}
    cases = [pytest.param(v, id=str(v), marks=marks.get(v, pytest.mark.slow)) for v in variants]
    return pytest.mark.parametrize("variant", cases)


def step_through(variant, method, folder):
    """Checks every step, and returns the names of the functions that were entered."""
    stepper = BUILD / "tests" / "unwinder" / "stepper"
    binary = repaired(variant).binary
    output = run(
        stepper, f"Stepped.Course.{method}", binary, "steps", cwd=folder, timeout=3600
    ).stdout
    # For a few instructions the runtime's signal handler has half overwritten the registers of the
    # fault. The stack must then end there, and not be wrong.
    half_written = r"wrong RedirectNativeContext\+\d+ \(sp \w+\): found \?\+0 \(sp 0\)"
    assert [w for w in re.findall("^wrong .*", output, re.M) if not re.match(half_written, w)] == []
    return set(re.findall("^stepped (.*)", output, re.M))


@each(X64 + ARM64)
def test_calls_throws_and_a_collection(variant, tmp_path):
    assert step_through(variant, "Run", tmp_path) >= {
        "Stepped.Course.Compare",
        "Stepped.Course.LargeFrame",
        "RhpRethrow",
        "RhpThrowHwEx",
        "RhpCallCatchFunclet",
        "RhpCallFilterFunclet",
        "RhpCallFinallyFunclet",
        "SIGSEGVHandler",
        "WKS::gc_heap::plan_phase",
    }


@each([v for v in X64 if v.config == "Release"])
def test_a_thread_that_another_stops_for_collections(variant, tmp_path):
    assert step_through(variant, "BeStopped", tmp_path) >= {"RhpGcProbeHijack", "RhpWaitForGC"}


def test_functions_whose_symbols_the_link_discarded_are_named():
    """Since .NET 11 that includes libunwind's. A stack would end in one that is not known."""
    stock_symbols, build = stock(Variant(net=11)).debug, repaired(Variant(net=11))
    entries = run("llvm-dwarfdump-19", "--regex", "--name=^_ZN9libunwind", stock_symbols).stdout
    functions = re.findall(r"DW_TAG_subprogram\n\s+DW_AT_low_pc\s+\((\w+)\)", entries)
    listed = {
        int(line[:16], 16)
        for line in run("nm", "--defined-only", stock_symbols).stdout.splitlines()
    }
    unlisted = [vaddr for vaddr in functions if int(vaddr, 16) not in listed | {0}]
    assert len(unlisted) > 5
    assert aotsym("symbolize", build.binary, *unlisted).stdout.count("libunwind::") >= len(unlisted)
