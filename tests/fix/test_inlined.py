"""Inlined methods and tail calls in plain debuggers, and in the other readers of DWARF."""

import collections
import re

import dump
import pytest
from builds import repaired
from debuggers import debug, marked_line
from fix.inlined import USUAL, frames, sessions, stack
from inside_debugger import ABSENT
from lines.readers import ask
from tools import run

CHECK_IN_BILL = [
    ("Order.Check", "CHECK"),
    ("Order.Total", "CALL OF CHECK"),
    ("Program.Bill", "BILL"),
]


@sessions
def test_frames_and_variables(kind, variant):
    with debug(kind, repaired(variant)) as d:
        d.run_to_method("Probe.Checked")
        assert stack(d, 1) == frames(d, *CHECK_IN_BILL)
        assert d.values("amount", "extra", "rounds", level=3) == {
            "amount": 7,
            "extra": 30,
            "rounds": 2,
        }
        # The caller has an `amount` too, and the C library an `index` and a `time`.
        assert d.value("amount", 1) == ABSENT
        assert d.values("index", "time", level=2) == {"index": ABSENT, "time": ABSENT}

        d.run_to_method("Program.Removed")
        listed = d.command("info locals" if d.is_gdb else "frame variable")
        assert re.search(r"\be = <(optimized out|no location|variable not)", listed)


ADD_NUMBER, ADD_TEXT = "Shop.Order.Add(int)", "Shop.Order.Add(string)"
# A breakpoint, and how often the program enters each method that it names.
BREAKPOINTS = {
    "Shop.Order.Total": {"Shop.Order.Total": 3},
    "Order.Total": {"Shop.Order.Total": 3},
    "Shop.Order.Clear": {"Shop.Order.Clear": 3},
    "Order.Clear": {"Shop.Order.Clear": 3},
    "Shop.Order.Add(int)": {ADD_NUMBER: 2},
    "Order.Add(string)": {ADD_TEXT: 1},
    "Shop.Order.Add": {ADD_NUMBER: 2, ADD_TEXT: 1},
    "Order.Add": {ADD_NUMBER: 2, ADD_TEXT: 1},
    "Box<long>.Put": {"Shop.Box<long>.Put": 1},
}


def stops(d):
    """The newest frame at each, until the program ends."""
    found = []
    while d.ask("resume"):
        found += d.frames(1)
    return found


@sessions
def test_breakpoints_by_name(kind, variant):
    build = repaired(variant)
    with debug(kind, build) as d:
        places = {}
        for name in BREAKPOINTS:
            assert d.ask("break_at_name", name), name
            places[name] = len(d.ask("breakpoint_addresses"))
            d.ask("clear_breakpoints")
        assert list(places.values()) == [2, 2, 3, 3, 2, 1, 3, 3, 1]

    for spelling in (True, False):  # with the namespace, and without
        names = [name for name in BREAKPOINTS if name.startswith("Shop.") == spelling]
        with debug(kind, build) as d:
            for name in names:
                d.ask("break_at_name", name)
            entered = collections.Counter(frame["name"] for frame in stops(d))
        assert entered == {method: n for name in names for method, n in BREAKPOINTS[name].items()}


@sessions
def test_breakpoints_on_lines(kind, variant):
    """Those of an inlined method stop in each copy, and those of its calls in their own method."""
    expected = {"CHECK": 3, "THROW": 1, "CLEAR": 3, "ADD NUMBER": 2, "BILL": 2, "FILL TEXT": 1}
    with debug(kind, repaired(variant)) as d:
        markers = {marked_line(d.build.project, marker): marker for marker in expected}
        for place in markers:
            assert d.ask("break_at_line", *place), markers[place]
        files = ["Order.cs", "Program.cs"]
        places = [(files[".Program." in frame["name"]], frame["line"]) for frame in stops(d)]
    assert collections.Counter(markers.get(place, place) for place in places) == expected


@sessions
def test_tail_calls(kind, variant):
    with debug(kind, repaired(variant)) as d:
        d.run_to_method("Probe.Stop")
        assert stack(d, 1) == frames(
            d,
            ("Program.Middle", "MIDDLE"),
            ("Program.Front", "FRONT"),
            ("Program.Jumps", "ONE WAY"),
        )
        assert (d.value("code", 1), d.value("code", 2)) == (ABSENT, ABSENT)

        for way in ("Fork", "Detour"):  # each went through Right, and could have taken Left
            d.run_to_method("Probe.Stop")
            shown = [name.removeprefix("Shop.Program.") for name, _ in stack(d, 1)]
            assert shown in (["Jumps"], [way, "Jumps"])

        d.run_to_method("Probe.Stop")
        true = frames(d, ("Program.Passes", "PASSES"), ("Program.Wrapped", "WRAPPED"))
        assert stack(d, 1)[:-1] in (true, true[:1])


def inlined_addresses(build):
    """The first and the last byte of each range of each inlined call in managed code."""
    addresses = set()
    for unit in (unit for unit in dump.units(build.debug) if unit.is_managed):
        for entry in (entry for entry in unit.walk() if entry.tag == "inlined_subroutine"):
            bounds = re.findall(r"\[(0x\w+), (0x\w+)", entry.attributes.get("ranges", ""))
            if "high_pc" in entry.attributes:
                bounds = [(entry.attributes["low_pc"], entry.attributes["high_pc"])]
            addresses.update(a for low, high in bounds for a in (int(low, 0), int(high, 0) - 1))
    return sorted(addresses)


@pytest.fixture(scope="module")
def llvm_frames():
    """Of the class library too. Each seventh address is enough for the usual run."""
    addresses = inlined_addresses(repaired(USUAL))
    assert len(addresses) > 5000
    return ask("llvm-symbolizer", repaired(USUAL), addresses[::7]).frames


@pytest.mark.parametrize("reader", ["gdb", "gdb18", "lldb", "lldb21", "symbolic"])
def test_readers_agree(reader, llvm_frames):
    assert ask(reader, repaired(USUAL), llvm_frames).frames == llvm_frames


def test_addr2line_agrees(llvm_frames):
    """perf has its inlined frames from the same library."""
    addresses = map(hex, llvm_frames)
    printed = run("addr2line", "-a", "-f", "-i", "-C", "-e", repaired(USUAL).debug, *addresses)
    for answer in re.split(r"(?m)^0x", printed.stdout)[1:]:
        address, *lines = answer.splitlines()
        places = (int(place.rsplit(":", 1)[1].replace("?", "0")) for place in lines[1::2])
        assert list(zip(lines[::2], places, strict=True)) == llvm_frames[int(address, 16)]


def test_perf(tmp_path):
    """Each page fault is a sample, and most are in the class library."""
    data, home = tmp_path / "perf.data", {"HOME": str(tmp_path)}
    build = repaired(USUAL)
    options = ["-e", "page-faults:u", "-c", 1, "--call-graph", "dwarf,1024", "-o", data]
    run("perf", "record", *options, build.binary, env=home)
    script = run("perf", "script", "-i", data, "--inline", "-F", "ip,sym,dso", env=home).stdout
    chain = r"((?:[ \t]+\w+ .* \(inlined\)\n)+)[ \t]+(\w+) (System\..*) \(/"
    shown = {
        int(address, 16): [*re.findall(rf" {address} (.*) \(inlined\)", inlined), physical]
        for inlined, address, physical in re.findall(chain, script)
    }
    true = ask("llvm-symbolizer", build, shown).frames
    assert shown and shown == {address: [name for name, _ in true[address]] for address in shown}


def test_without_a_record_there_are_only_physical_frames():
    with debug("gdb", repaired(USUAL, inputs=False)) as d:
        d.run_to_entry("inlined_Shop_Probe__Checked")
        assert d.names(2)[1].endswith("Bill")
