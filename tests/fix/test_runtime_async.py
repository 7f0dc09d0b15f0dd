"""Runtime async, which resumes a method by calling it again with zeros for its arguments."""

import re
import subprocess

import pytest
from builds import RUNTIME_ASYNC, Variant, repaired, stock
from debuggers import debug, marked_line
from inside_debugger import ABSENT
from tools import aotsym, run

DEBUG, RELEASE, ARM64_DEBUG, ARM64 = (
    Variant("resumed", 11, config, arch, (RUNTIME_ASYNC,))
    for arch in ("x64", "arm64")
    for config in ("Debug", "Release")
)
CROWD = {"kept": 42, "b": 2, "c": 3, "d": 4, "e": 5, "f": 6, "g": 7, "last": 777, "share": 2.5}
ARGUMENTS = {
    "Boat.Board": {"riders": 5},
    "Program.Forgets": {"spent": 41, "kept": 42},
    "Program.Guards": {"spent": 41, "kept": 42},
    "Program.Crowded": CROWD | {"cargo.Sacks": 9},
    "Program.Carries<long>": {"spent": 41, "kept": 42},
    "Program.Captures": {"spent": 41, "kept": 42},
    "Program.AwaitsAtOnce": {"kept": 42},
    "Program.Shuttles": {"kept": 42},
    "Program.Sinks": {"kept": 42},
    "Program.Calls": {"kept": 42, "share": 2.5, "cargo.Sacks": 9},
    "Program.CallsOften": {"spent": 41, "kept": 42},
    "Program.CallsEvenly": {"spent": 41, "kept": 42},
    "Program.Forwards": {"kept": 42},
}
CALLS = [*ARGUMENTS, "Boat.Board", "Program.Forgets", "Program.Forwards"]
FIRST_LINES = ["BOARD", "FORGETS", "GUARDS", "CROWDED", "CARRIES", "CAPTURES", "AWAITS AT ONCE"]
FIRST_LINES += ["SINKS", "CALLS", "OFTEN", "EVENLY", "FORWARDS"]


def cases(*kinds):
    quick = [(kind, variant) for variant in (DEBUG, RELEASE) for kind in kinds]
    slow = [(kind, variant) for variant in (ARM64_DEBUG, ARM64) for kind in kinds]
    if "lldb" in kinds:
        slow += [(kind, variant) for variant in (DEBUG, RELEASE) for kind in ("gdb18", "lldb21")]
    return pytest.mark.parametrize(
        ("kind", "variant"),
        [
            pytest.param(
                *case, id="-".join(map(str, case)), marks=[pytest.mark.slow] * (case in slow)
            )
            for case in quick + slow
        ],
    )


def stops(d, level=0):
    """Runs to the end. Gives the method of each stop, and what its arguments read as."""
    found = []
    while d.ask("resume"):
        frame = d.ask("physical_frames", level + 1)[level]
        method = frame["name"].removeprefix("Ferry.")
        found.append((method, d.values(*ARGUMENTS[method], level=frame["level"])))
    return found


def false_values(method, values):
    return {k: v for k, v in values.items() if v not in (ARGUMENTS[method][k], ABSENT)}


@pytest.mark.parametrize("variant", [DEBUG, RELEASE], ids=str)
def test_the_program_is_native_and_has_no_state_machine(variant):
    build = stock(variant)
    assert build.binary.read_bytes()[:4] == b"\x7fELF"
    assert not list(build.binary.parent.glob("*.dll"))
    assert "DotNetRuntimeContractDescriptor" in run("nm", "-D", build.binary).stdout  # new in 11
    symbols = run("nm", build.debug).stdout
    assert "<AsyncCallable>resumed_Ferry_Boat__Board" in symbols
    assert not re.search(r"Ferry\w+MoveNext", symbols)


@pytest.mark.parametrize(
    "variant",
    [DEBUG, RELEASE, *(pytest.param(v, marks=pytest.mark.slow) for v in (ARM64_DEBUG, ARM64))],
    ids=str,
)
@pytest.mark.parametrize("inputs", [True, False])
def test_it_passes_verification(variant, inputs):
    allowed = [] if inputs else ["--allow", "name-mangled"]
    report = aotsym("verify", "--deep", *allowed, repaired(variant, inputs=inputs).binary).stdout
    assert not re.search("(?m)^(error|warning)", report)


@cases("gdb", "lldb")
def test_a_breakpoint_on_a_method_stops_once_per_call_with_its_arguments(kind, variant):
    with debug(kind, repaired(variant)) as d:
        for method in ARGUMENTS:
            assert d.ask("break_at_name", method)
        assert stops(d) == [(method, ARGUMENTS[method]) for method in CALLS]


@cases("gdb", "lldb")
def test_a_breakpoint_on_a_generic_method_needs_no_type_arguments(kind, variant):
    with debug(kind, repaired(variant)) as d:
        assert d.ask("break_at_name", "Program.Carries")
        assert stops(d) == [("Program.Carries<long>", ARGUMENTS["Program.Carries<long>"])]


@cases("gdb", "lldb")
def test_a_breakpoint_on_the_first_line_does_too(kind, variant):
    build = repaired(variant)
    with debug(kind, build) as d:
        for marker in FIRST_LINES:
            assert d.ask("break_at_line", *marked_line(build.project, marker)), marker
        found = stops(d)
    assert [method for method, _ in found] == [m for m in CALLS if m != "Program.Shuttles"]
    for method, values in found:
        assert values == ARGUMENTS[method], method


@cases("gdb", "lldb")
def test_a_breakpoint_on_an_await_stops_once_each_time_that_it_runs(kind, variant):
    build = repaired(variant)
    with debug(kind, build) as d:
        assert d.ask("break_at_line", *marked_line(build.project, "IN LOOP"))
        assert [method for method, _ in stops(d)] == ["Program.Shuttles"] * 3


@cases("gdb", "lldb")
def test_arguments_are_true_or_absent_after_a_resumption(kind, variant):
    with debug(kind, repaired(variant)) as d:
        d.ask("break_at_name", "Ferry.Program.Visit")
        found = stops(d, level=1)
    assert {method for method, _ in found} == set(ARGUMENTS) - {"Program.Forwards"}
    for method, values in found:
        assert not false_values(method, values), method
        if method != "Program.Captures":  # whose closure is not used again
            assert ABSENT not in (values.get("kept"), values.get("riders")), method
        assert variant.config == "Release" or values == ARGUMENTS[method], method


@cases("gdb")
def test_arguments_are_true_or_absent_at_every_instruction(kind, variant):
    with debug(kind, repaired(variant)) as d:
        d.run_to_method("Ferry.Program.Main")
        for method in set(ARGUMENTS) - {"Program.Forwards"}:
            listing = d.command(f"disassemble 'Ferry.{method}'")
            for address in re.findall(r"(?m)^\s+(0x\w+) <", listing):
                d.command(f"break *{address}")
        d.command("set breakpoint always-inserted on")
        found = stops(d)
    assert len(found) > 500
    assert [(m, false_values(m, values)) for m, values in found if false_values(m, values)] == []


@pytest.mark.parametrize("variant", [DEBUG, RELEASE], ids=str)
def test_the_thunk_and_the_resume_stub_are_named_after_their_method(variant):
    with debug("gdb", repaired(variant)) as d:
        d.run_to_method("Ferry.Program.Sail")
        assert d.names(3) == [f"Ferry.Program.{name}" for name in ("Sail", "Sail.<task>", "Main")]
        d.run_to_method("Ferry.Program.Visit")
        assert d.names(3)[1:] == ["Ferry.Boat.Board", "Ferry.Boat.Board.<resume>"]


@pytest.mark.parametrize("marker", ["WEIGHED", "NOTED"])
def test_a_breakpoint_after_an_await_stops_each_time(marker):
    build = repaired(RELEASE)
    file, line = marked_line(build.project, marker)
    with debug("gdb", build, arguments=["load"]) as d:
        assert d.ask("break_at_line", file, line)
        found = []
        while d.ask("resume"):
            found.append(d.frames(1)[0]["line"])
    assert found == [line] * 3


@pytest.mark.parametrize("variant", [DEBUG, RELEASE], ids=str)
def test_awaits_that_share_their_code_have_no_line(variant):
    build = repaired(variant)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([build.binary, "moor"], text=True, **pipes) as process:
        assert process.stdout.readline() == "ready\n"
        chains = aotsym("heap", "-p", process.pid, "--async").stdout
    lines = sorted(re.findall(r"Harbour\.Moor(?: at \S+:(\d+))?", chains))
    berths = (f"{nth} BERTH" for nth in ("FIRST", "SECOND", "THIRD"))
    true = sorted(str(marked_line(build.project, berth)[1]) for berth in berths)
    assert lines in ([true] if variant == DEBUG else [true, [""]])
