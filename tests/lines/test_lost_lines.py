"""The lines that an optimised build loses, checked against what the program says that it did."""

import pytest
from builds import Variant, repaired
from debuggers import debug, marked_line
from inside_debugger import ABSENT
from lines.readers import ask, source_places
from tools import run

variants = pytest.mark.parametrize(
    "variant",
    [
        Variant("lines"),
        Variant("lines", 8),
        pytest.param(Variant("lines", 9), marks=pytest.mark.slow),
    ],
    ids=str,
)

# The processor raises these, so the address is that of the instruction and not the one after it.
FAULTS = {"NO ADULTS", "NO CHILDREN", "NO DECK"}
# The JIT gives several statements one throw, or several lost statements could do the same thing.
UNSETTLED = {
    *FAULTS,
    *("NO CARS", "NO VANS", "NO LORRIES", "FIRST COLUMN", "SECOND COLUMN"),
    *("UPPER BERTH", "LOWER BERTH", "EXPIRED"),
}


def thrown_in_booking(variant):
    """By trial, the call that the class Booking's method was in."""
    build = repaired(variant)
    calls = {}
    for trial in run(build.binary).stdout.splitlines():
        name, frames = trial.split(": ")
        back = 0 if name in FAULTS else 1
        places = source_places(build, [int(address, 16) - back for address in frames.split()])
        calls[name] = next(
            address
            for address, (method, _, _) in places.items()
            if method.startswith("Ferry.Booking.") and not method.endswith("Lookup")
        )
    assert len(calls) == 18
    return calls


@variants
@pytest.mark.parametrize("reader", ["llvm-symbolizer", "symbolic"])
def test_a_frame_has_the_line_that_threw_or_none(variant, reader):
    build, calls = repaired(variant), thrown_in_booking(variant)
    found = ask(reader, build, calls.values())
    for name, address in calls.items():
        allowed = {marked_line(build.project, name)[1], *([0] if name in UNSETTLED else [])}
        assert found.lines[address] in allowed, name
    assert found.names[calls["AT SEA"]] == "Ferry.Booking.Sail.MoveNext"


@variants
def test_without_the_il_an_async_frame_has_no_other_statements_line(variant):
    build, calls = repaired(variant, inputs=False), thrown_in_booking(variant)
    places = source_places(build, list(calls.values()))
    for name in ("UNKNOWN CODE", "LEFT BEHIND", "AT SEA", "UNKNOWN STOP"):
        assert places[calls[name]][2] in (marked_line(build.project, name)[1], 0), name


def stops(kind, build, marker):
    """The line of each stop at a breakpoint on the marked one, as an offset from that."""
    file, line = marked_line(build.project, marker)
    with debug(kind, build) as d:
        assert d.ask("break_at_line", file, line)
        found = []
        while d.ask("resume"):
            found.append(d.frames(1)[0]["line"] - line)
        return found


@variants
@pytest.mark.parametrize("kind", ["gdb", "lldb"])
def test_a_breakpoint_stops_as_often_as_its_statement_runs(kind, variant):
    """Three passengers come to the gate, and the second is left behind."""
    build = repaired(variant)
    counts = {"BEFORE THE GATE": 3, "AT THE GATE": 3, "LEFT BEHIND": 1, "ON BOARD": 2}
    for marker, count in (counts | {"WITH A PASS": 2, "OVERBOOKED": 1}).items():
        assert stops(kind, build, marker) == [0] * count, marker


@variants
def test_a_loop_counter_is_true_or_absent(variant):
    """The JIT counts in a register of its own, and reports the one that holds the limit."""
    build = repaired(variant)
    with debug("gdb", build) as d:
        assert d.ask("break_at_line", *marked_line(build.project, "EACH BAY"))
        for bay in (0, 0, 1, 0, 1, 2):
            assert d.ask("resume")
            assert d.value("bay") in (bay, ABSENT)
