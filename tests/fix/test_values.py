"""Real debuggers print the true values from repaired symbols."""

import re

import pytest
from builds import Variant, repaired, stock
from debuggers import debug, marked_line
from inside_debugger import ABSENT
from matrix import sessions

PROGRAM = "values_Depot_Stock_Program__"

# In the order of the calls.
ARGUMENTS = {
    "Integers": {"small": -7, "large": 1 << 40, "span": {"From": 100, "To": 200}},
    "Floats": {"a": 1.25, "b": 2.25, "c": 3.25, "d": 4.25},
    "TakesTriple": {"triple": {"A": 1, "B": 2, "C": 3}},
    "TakesPoint": {"point": {"X": 0.5, "Y": 8.5}},
    "TakesExtent": {"extent": {"Width": 1.5, "Height": 2.5, "Depth": 3.5}},
    "TakesWeighed": {"weighed": {"Id": 12, "Mass": 6.5}},
    "TakesWide": {"wide": {"First": 1, "Second": 2, "Third": 3, "Fourth": 4}},
    "OnStack": {"a": 1, "f": 6, "g": 7, "h": 8, "ninth": 90, "tenth": 100},
}

OBJECTS = {
    "count": 3,
    "crate.Shelf": 4,
    "crate.Serial": 31,
    "crate.Grade": "Rejected",
    "crate.Grams": 4,
    "crate.Tint": {"Cyan": 1, "Magenta": 2, "Yellow": 3},
    "crate.Price._lo64": 95,
    "crate.Label._stringLength": 3,
    "counts.Length": 3,
    "counts.Data[2]": 33,
    "noCounts.Length": 0,
    "triples.Data[1]": {"A": 4, "B": 5, "C": 6},
    "tints.Data[1]": {"Cyan": 66, "Magenta": 67, "Yellow": 68},
    "nests.Data[1].Layer": 2,
    "packs.Data[1].Value": 71,
    "pads.Data[1].Value": 81,
    "table.Lengths[1]": 3,
    "table.LowerBounds[1]": 0,
    "table.Data[4]": 5,
    "overlay": {"Whole": 0x70000, "High": 7},
    "byName._count": 1,
}


def assert_values(d, expected, may_be_absent=False, level=0):
    seen = d.values(*expected, level=level)
    if may_be_absent:  # a part of an absent variable is absent too, whatever the debugger says
        gone = {name for name in expected if d.value(re.split(r"\W", name)[0], level) == ABSENT}
        seen |= {name: expected[name] for name in gone}
    assert seen == expected


@sessions()
def test_arguments_at_entry_and_at_a_breakpoint_on_the_method(kind, variant):
    with debug(kind, repaired(variant)) as d:
        for method, arguments in ARGUMENTS.items():
            d.run_to_entry(PROGRAM + method)
            assert_values(d, arguments)
    with debug(kind, repaired(variant)) as d:
        for method, arguments in ARGUMENTS.items():
            d.run_to_method(f"Program.{method}")
            assert d.names(2) == [f"Depot.Stock.Program.{method}", "Depot.Stock.Program.Main"]
            assert_values(d, arguments)
        d.run_to_method("Crate.IgnoresThis")
        assert_values(d, {"ignored": 5, "used": 6})


@sessions()
def test_objects_statics_and_handlers(kind, variant):
    optimized = variant.config == "Release"
    with debug(kind, repaired(variant)) as d:
        d.run_to("LOAD")
        assert_values(d, {"grams": 4, "this->Serial": 31, "Shelf": 4})

        d.run_to("OBJECTS")
        assert_values(d, OBJECTS, may_be_absent=optimized)
        crate = "Depot::Stock::Crate::"
        assert_values(d, {crate + "Made": 13, crate + "Corner": {"A": 3, "B": 8, "C": 9}})
        static = "print" if d.is_gdb else "target variable"
        assert 'u"east-gate"' in d.command(f"{static} {crate}Site")
        if variant.arch == "x64":  # a debugger finds no thread-local storage under qemu
            shift = d.command(f"{static} {crate}Shift")
            assert shift.endswith("= 2\n") or (optimized and not re.search(r"= -?\d", shift))

        d.run_to("FILTER")
        assert_values(d, {"start": 20, "doubled": 40}, may_be_absent=optimized)
        d.run_to("FINALLY")
        assert_values(d, {"start": 20, "doubled": 40})
        d.run_to("CATCH")
        assert_values(d, {"start": 20, "doubled": 41})
        ours = [f for f in d.frames() if (f["name"] or "").startswith("Depot.")]
        assert [f["name"].split(".")[-1] for f in ours] == ["Handlers", "Raise", "Handlers", "Main"]
        assert ours[0]["line"] == marked_line(d.build.project, "CATCH")[1]


@sessions("Debug")
def test_text_elements_and_type_names(kind, variant):
    with debug(kind, repaired(variant)) as d:
        d.run_to("OBJECTS")
        assert 'u"east"' in d.printed("title")
        assert 'u"Çay"' in d.printed("crate.Label")
        assert "typeof(Depot.Stock.Truck)" in d.printed("vehicle")
        assert "MaxValue" not in d.printed("crate.Price")
        type_name = d.command("whatis byName") if d.is_gdb else d.printed("byName")
        assert re.search(r"Generic::Dictionary<string, List<int> ?>", type_name)
        if d.is_gdb:  # lldb takes no length from memory
            assert "Length = 3, Data = {11, 22, 33}}" in d.printed("counts")
            assert "{1, 2, 3, 4, 5, 6}" in d.printed("table")
            assert d.value("&missing == 0") == 1


@sessions("Debug")
def test_scopes_closures_and_state_machines(kind, variant):
    with debug(kind, repaired(variant)) as d:
        d.run_to("SECOND LOOP")
        assert_values(d, {"k": 50, "sum": 5, "note._stringLength": 3, "square": ABSENT})
        d.run_to("AFTER LOOPS")
        assert_values(d, {"k": ABSENT, "note": ABSENT, "sum": 55})
        d.run_to("GENERIC")
        assert d.names(1) == ["Depot.Stock.Program.Pass<T>"]
        d.run_to("CAPTOR")
        assert_values(d, {"bonus": 7, "tag._stringLength": 2})
        d.run_to("LAMBDA")
        assert_values(d, {"amount": 100, "bonus": 7, "tag._stringLength": 2})
        assert "Program.Captures" in d.names(1)[0]
        d.run_to("LOCAL FUNCTION")
        assert_values(d, {"value": 7, "bonus": 7})
        d.run_to("ITERATOR")
        assert_values(d, {"from": 2, "left": 2})
        d.run_to("ASYNC")
        assert_values(d, {"parcel": 42, "route._stringLength": 3})
        assert "Program.ShipAsync" in d.names(1)[0]
        d.run_to("MEMBER ASYNC")
        assert_values(d, {"this->Serial": 64, "Serial": 64, "days": 3})
        d.run_to("CAPTURED IN ASYNC")
        assert d.value("tally") == 9
        assert d.value("item") in (2, ABSENT)


@sessions()
def test_callers_at_every_instruction(kind, variant):
    """Through prologues, epilogues, a stack allocation and a frame of several pages."""
    with debug(kind, repaired(variant)) as d:
        d.run_to_entry(PROGRAM + "Walked")
        stacks = d.ask("walk", "Depot.")
        d.run_to_method("ThrowHelpers.ThrowIndexOutOfRangeException")
        throwing_line = d.frames(2)[1]["line"]
    seen = {
        tuple((f["name"] or "?").removeprefix("Depot.Stock.Program.") for f in s) for s in stacks
    }
    called = [
        (),
        ("Chooses",),
        ("Leaf", "Chooses"),
        ("Pause", "Chooses"),
        ("Returns",),
        ("Leaf", "Returns"),
        ("Pause", "Returns"),
        ("BigFrame",),
        ("Sum", "BigFrame"),
        ("TailCalls", "BigFrame"),
        ("Pause", "TailCalls", "BigFrame"),
        ("Leaf", "TailCalls", "BigFrame"),
    ]
    assert seen == {(*inner, "Walked", "Main") for inner in called}

    if variant.config == "Release":  # code that the JIT moved or shared has its own line
        assert throwing_line == marked_line(d.build.project, "OUT OF RANGE")[1]
        lines = [s[0]["line"] for s, t in zip(stacks, stacks[1:], strict=False) if returns(s, t)]
        markers = ["FIRST RETURN", "LAST RETURN"]
        assert lines == [marked_line(d.build.project, marker)[1] for marker in markers]


def returns(stack, following):
    return stack[0]["name"].endswith(".Chooses") and len(following) < len(stack)


@pytest.mark.parametrize("kind", ["gdb", "lldb"])
@pytest.mark.parametrize("net", [8, pytest.param(9, marks=pytest.mark.slow), 10, 11])
def test_values_need_no_build_folder(kind, net):
    with debug(kind, repaired(Variant(net=net, config="Debug"), inputs=False)) as d:
        for method, arguments in ARGUMENTS.items():
            d.run_to_method(PROGRAM + method)
            assert_values(d, arguments)
        d.run_to("OBJECTS")
        assert_values(d, OBJECTS)
        d.run_to_entry(PROGRAM + "Handlers")
        assert d.value("start") == 20
        d.run_to("CATCH")
        assert_values(d, {"start": 20, "doubled": 41})
        assert PROGRAM + "Main" in d.names()


@pytest.mark.parametrize("kind", ["gdb", "lldb", "gdb18", "lldb21"])
def test_breakpoints_by_name(kind):
    build = repaired(Variant(config="Debug"))
    with debug(kind, build) as d:
        assert d.ask("break_at_name", "Crate.Load")  # takes both overloads
        for overload in ("string", "int"):
            assert d.ask("resume")
            assert d.names(1) == [f"Depot.Stock.Crate.Load({overload})"]
        d.ask("clear_breakpoints")

        assert d.ask("break_at_name", "Program.Handlers")  # stops in the body, not in its handlers
        assert d.ask("break_at_name", "Depot.Stock.Program.Scopes")
        for method in ("Handlers", "Scopes"):
            assert d.ask("resume")
            assert d.names(1) == [f"Depot.Stock.Program.{method}"]
        d.ask("clear_breakpoints")

        d.run_to_method(PROGRAM + "Captures")
        assert d.value("bonus") == 7
        assert d.frames(1)[0]["line"] == marked_line(build.project, "CAPTURES")[1]
        startup = [f for f in d.frames() if "StartupCodeMain" in f["name"]]
        assert [frame["line"] for frame in startup] == [0]

        d.run_to_method("Program.ShipAsync.MoveNext")
        assert d.value("parcel") == 42
        assert d.frames(1)[0]["line"] == marked_line(build.project, "SHIPS")[1]


def test_stock_symbols_give_wrong_values():
    """The checks above can fail: this is what they would see without the repairs."""
    with debug("gdb", stock(Variant())) as d:
        d.run_to_entry(PROGRAM + "Integers")
        assert d.value("span") == {"From": 200, "To": 100}
