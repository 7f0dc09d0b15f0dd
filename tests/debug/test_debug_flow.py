"""Running a program under the extension: signals, throws, stacks, stepping and async chains."""

import re

import pytest
from debug.exhibits import DEBUG, NET11, RELEASE, X64, assert_calm, extended, lines, place, setups
from debuggers import marked_line

THREAD_ENTRY = "System.Threading.Thread.ThreadEntryPoint"
DEBUG_BUILDS = [variant for variant in X64 if variant.config == "Debug"]
RELEASE_BUILDS = [variant for variant in X64 if variant.config == "Release"]

# The handler's marker, the method that faults, its marker, and the exception.
FAULTS = [
    ("NULL", "Length", "FAULT", "NullReference"),
    ("ZERO", "Divide", "DIVIDE", "DivideByZero"),
    ("STORED", "Store", "BARRIER", "NullReference"),
    ("ASKED", "Ask", "DISPATCH", "NullReference"),
]


def own(names):
    return [name.removeprefix("Museum.Program.") for name in names if "Museum." in (name or "")]


def stack_names(d, options=""):
    return re.findall(r"^ +at (\S+)", d.dotnet(f"stack {options}"), re.M)


def check_handled_exception(d):
    d.run_to("CAUGHT")
    text = lines(d.dotnet("exception"))
    assert text[0] == "Museum.TheftException: vault open"
    assert text[1] == place(d, "Program.Steal [handler]", "OUTER")
    inner = next(i for i, line in enumerate(text) if "FormatException: bad key" in line)
    assert text[inner + 1] == place(d, "Program.Steal", "INNER")
    assert "with Museum.TheftException" in d.dotnet("threads")
    assert lines(d.dotnet("exception all.Error"))[0] == "Museum.TheftException: gone"
    assert d.dotnet("exception all.Loan") == "error: all.Loan is not an exception"


def check_faults(d):
    for handler, method, marker, exception in FAULTS:
        d.run_to(handler)
        assert own(stack_names(d)) == own(d.names()) == ["Fault", method, "Fault", "Main"]
        assert place(d, f"Program.{method}", marker) in lines(d.dotnet("stack"))
        (plain,) = (f for f in d.frames() if f["name"] == f"Museum.Program.{method}")
        assert plain["line"] == marked_line(d.build.project, marker)[1]
        assert d.dotnet("exception").startswith(f"System.{exception}Exception")
    assert "RhpThrowHwEx" in stack_names(d, "--plumbing")
    assert "RhpThrowHwEx" not in stack_names(d)


def check_own_fields(d):
    d.run_to("PREMIUM")
    assert d.dotnet("print Year") == "1890"
    assert d.dotnet("print Size.Width") == "3"
    assert d.dotnet("exception") == "This thread is neither throwing nor handling an exception."
    d.run_to("READ")
    assert d.dotnet("print Text") == d.dotnet("print this.Text") == '"exit"'


@pytest.mark.parametrize("setup", setups(DEBUG, NET11, emulated=True))
def test_a_whole_run(setup):
    """It collects and faults on the way, and stops only where it is told to."""
    with extended(setup) as d:
        check_handled_exception(d)
        check_faults(d)
        check_own_fields(d)
        d.run_to("CALLBACK")
        if d.is_gdb or d.build.variant.arch == "x64":
            assert own(stack_names(d)) == own(d.names())
        else:  # under qemu, lldb knows of no shared library
            assert d.dotnet("stack").endswith("--- the rest cannot be read ---")
        assert [name for name in own(d.names()) if name != "qsort"] == ["Compare", "Sort", "Main"]
        d.run_to("ASYNC")
        assert re.findall(r"Program\.(\w+Async)", d.dotnet("async")) == [
            "RestoreAsync",
            "PrepareAsync",
            "OpenAsync",
        ]
        assert not d.ask("resume")
        assert_calm(d)
        assert not re.search("SIGSEGV|SIGFPE|SIG34|SIGRTMIN", d.log.read_text())


def next_throw(d):
    """The method that is selected, and the exception's type."""
    assert d.ask("resume")
    return d.ask("selected_method").split(".")[-1], d.dotnet("exception").split(":")[0]


@pytest.mark.parametrize("setup", setups(RELEASE, emulated=True))
def test_catching_throws(setup):
    with extended(setup) as d:
        d.dotnet("catch InvalidOperationException")
        d.dotnet("catch System.ArithmeticException")
        assert [next_throw(d) for _ in range(3)] == [
            ("Steal", "Museum.TheftException"),
            ("Handle", "Museum.TheftException"),  # the rethrow
            ("Divide", "System.DivideByZeroException"),
        ]
        d.ask("clear_breakpoints")
        assert re.search(r"Breakpoint \d+ stops where any .*", d.dotnet("catch"))
        assert next_throw(d) == ("Store", "System.NullReferenceException")
        assert_calm(d)


@pytest.mark.parametrize("setup", setups(RELEASE))
@pytest.mark.parametrize(
    ("ending", "function"),
    [
        ("native", "strlen"),
        pytest.param("overflow", "Descend", marks=pytest.mark.slow),
        pytest.param("wild", "ReadInt32|Main", marks=pytest.mark.slow),
    ],
)
def test_a_true_crash_stops(setup, ending, function):
    with extended(setup, arguments=[ending]) as d:
        assert d.ask("resume")
        assert re.search(function, d.names(1)[0])
        assert own(stack_names(d))[-1] == "Main"
        assert re.match("The process died of (SIGSEGV|a stack overflow)", d.dotnet("stack --all"))


@pytest.mark.parametrize("setup", setups(RELEASE, variants=RELEASE_BUILDS))
def test_during_a_collection(setup):
    with extended(setup, arguments=["collect"]) as d:
        d.run_to_method("WKS::gc_heap::plan_phase")
        assert d.dotnet("print Program.door") == (
            "error: Program.door: a garbage collection is moving objects"
        )
        assert d.dotnet("print Program.isClosed") == "false"
        if not d.is_gdb and d.build.variant.net == 8:
            return  # it queues signals faster than lldb can step through their handler

        # The collector's signal handler replaces a return address of the thread that it interrupts.
        d.run_to_method("Thread::HijackReturnAddressWorker")
        before = own(stack_names(d))
        while "HijackReturnAddress" in d.names(1)[0]:
            d.command("finish")
        assert own(stack_names(d)) == before and before[-1] == "Patrol"
        assert THREAD_ENTRY in stack_names(d, "--plumbing")
        if d.is_gdb:
            assert own(d.names()) == before
            assert d.value("(long)&RhpGcProbeHijack") in [frame["pc"] for frame in d.frames()]
            assert THREAD_ENTRY in d.names()
        assert_calm(d)


@pytest.mark.parametrize("setup", setups(DEBUG, variants=DEBUG_BUILDS))
def test_stepping_stays_in_the_program(setup):
    with extended(setup) as d:
        d.run_to("STEP")
        visited = set()
        last = marked_line(d.build.project, "STEPPED")[1]
        for _ in range(40):
            d.command("step")
            (top,) = d.frames(1)
            visited.add(top["name"])
            if top["line"] == last:
                break
        assert top["line"] == last
        assert {n for n in visited if not n.startswith(("Museum.", "System.Object."))} == set()
