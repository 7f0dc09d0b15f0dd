"""In optimised code a value is true or absent, and most true ones stay."""

import collections
import re

import pytest
from builds import Variant, fixed, repaired
from debuggers import debug
from inside_debugger import ABSENT
from lines.readers import source_places
from readings import generated, read_all
from tools import run

slow = pytest.mark.slow


@pytest.mark.parametrize(
    ("kind", "seed", "net", "arch"),
    [
        ("gdb", 1, 10, "x64"),
        pytest.param("lldb", 1, 10, "x64", marks=slow),
        pytest.param("gdb", 2, 8, "x64", marks=slow),
        pytest.param("gdb", 3, 9, "x64", marks=slow),
        pytest.param("gdb", 4, 10, "arm64", marks=slow),
        pytest.param("gdb", 5, 8, "arm64", marks=slow),
        pytest.param("gdb", 6, 11, "x64", marks=slow),
        pytest.param("gdb", 7, 11, "arm64", marks=slow),
    ],
)
def test_generated_methods(kind, seed, net, arch):
    """Run with -rP to see the counts."""
    build, truth = generated(seed, net, arch)
    before = read_all(kind, fixed(build, "--keep-unproven"), truth)
    print("compiler's claims:", dict(collections.Counter(before.values())))
    were_true = [reading for reading, verdict in before.items() if verdict == "true"]
    assert len(before) >= 2000
    assert list(before.values()).count("false") > len(before) / 50

    for inputs in (True, False):
        after = read_all(kind, fixed(build, inputs=inputs), truth, named=inputs)
        counts = collections.Counter(after.values())
        kept = sum(after.get(reading) == "true" for reading in were_true) / len(were_true)
        print("with inputs:" if inputs else "without:", dict(counts), f"kept {kept:.0%}")
        # Only the IL tells the line of a probe whose row the compiler lost, and that one which the
        # JIT merged with another has none.
        assert after.keys() == before.keys() or not inputs
        assert len(after.keys() ^ before.keys()) < len(before) * 0.1
        assert counts["false"] <= len(after) * 0.0025
        assert kept >= (0.93 if inputs else 0.75 if arch == "x64" else 0.7)


def test_a_call_from_inlined_code_has_the_line_of_its_statement():
    """The builder's AwaitUnsafeOnCompleted is inlined, and these awaits have no row."""
    build = repaired(Variant())
    disassemble = "disassemble values_Depot_Stock_Program__RecountAsync_d__27__MoveNext"
    listing = run("gdb", "-nx", "-batch", "-ex", disassemble, build.binary).stdout
    calls = re.findall(r"^ *(0x\w+) .*call.*GetStateMachineBox", listing, re.MULTILINE)
    places = source_places(build, [int(call, 0) for call in calls]).values()
    source = (build.project / "Program.cs").read_text("utf-8").splitlines()
    lines = {line for _, _, line in places}
    assert [source[line - 1].strip() for line in lines] == ["await Task.Yield();"] * 4


@pytest.mark.parametrize("kind", ["gdb", "lldb"])
def test_a_dead_argument_is_absent_unless_asked_for(kind):
    def first_at_return(build):
        with debug(kind, build) as d:
            d.run_to_method("Program.OnStack")
            while d.names(1) == ["Depot.Stock.Program.OnStack"]:
                last = d.value("a")
                d.ask("step_instruction")
        return last

    assert first_at_return(repaired(Variant())) in (1, ABSENT)
    assert first_at_return(repaired(Variant(), "--keep-unproven")) not in (1, ABSENT)


@pytest.mark.parametrize("kind", ["gdb", "lldb"])
def test_a_local_without_a_location_still_hides_a_field(kind):
    with debug(kind, repaired(Variant())) as d:
        d.run_to_method("Crate.Hides")
        assert d.values("Shelf", "this->Shelf") == {"Shelf": ABSENT, "this->Shelf": 0}


@pytest.mark.parametrize("kind", ["gdb", "lldb"])
def test_any_member_of_a_local_without_a_location_is_optimized_out(kind):
    """`Made` is a static, and `Axles` belongs to a class that derives from the declared one."""
    members = ["crate.Serial", "crate.Made", "vehicle.Axles", "triples.Data[1].B", "counts.Length"]
    with debug(kind, repaired(Variant(net=11))) as d:
        d.run_to_method("Program.Objects")
        for member in members:
            assert re.search("optimized out|not available", d.printed(member)), member
        assert d.is_gdb or d.value("sizeof(triples.Data[0])") == 12  # gdb wants the value


def test_the_extension_denies_no_member_of_an_object_that_lldb_has_lost():
    with debug("lldb", repaired(Variant(net=11)), extension=True) as d:
        d.run_to_method("Program.Objects")
        lost = "(string &) title = <variable not available>"
        for _ in range(1000):  # at the latest, the epilogue restores its register
            if d.printed("title") == lost:
                break
            d.command("thread step-inst-over")
        assert d.printed("title.Length") == lost


@pytest.mark.parametrize("net", [8, pytest.param(9, marks=pytest.mark.slow), 10, 11])
def test_debug_builds_lose_nothing(net):
    """Every variable reads the same at every statement of a method, with narrowing and without."""

    def locals_by_line(build):
        with debug("gdb", build) as d:
            d.run_to_method("Program.Scopes")
            seen = []
            while d.names(1) == ["Depot.Stock.Program.Scopes"]:
                seen.append(d.values("rounds", "sum", "k", "square"))
                d.command("next")
        return seen

    variant = Variant(net=net, config="Debug")
    narrowed = locals_by_line(repaired(variant))
    assert narrowed == locals_by_line(repaired(variant, "--keep-unproven"))
    assert {"rounds": 3, "sum": 5, "k": 2, "square": 4} in narrowed
