"""The extension in and under inlined frames and those of tail calls."""

import re

import pytest
from builds import repaired
from debug.exhibits import DEBUG, assert_calm, core_at_values
from debuggers import debug
from fix.inlined import sessions


def marked(text):
    """Each frame's method and mark. lldb 19 puts the physical method before an inlined one."""
    found = []
    for line in re.findall(r"(?m)^\W*(?:frame )?(?:#\d|at ).*", text):
        names = re.findall(r"Shop\.([\w.]+)", line.split("(")[0])
        mark = re.search(r" \[(inlined|tail call)\]", line)
        found += [names[-1] + (mark[0] if mark else "")] if names else []
    return found


def assert_stacks(d, expected):
    assert marked(d.command("bt")) == expected
    assert marked(d.dotnet("stack")) == expected


def select(d, level):
    d.command(f"frame {level}" if d.is_gdb else f"frame select {level}")


@sessions
def test_a_run(kind, variant):
    with debug(kind, repaired(variant), extension=True) as d:
        d.run_to_method("Probe.Checked")
        inlined = ["Order.Check [inlined]", "Order.Total [inlined]"]
        assert_stacks(d, ["Probe.Checked", *inlined, "Program.Bill", "Program.Main"])
        select(d, 1)
        assert "optimized out" in d.dotnet("print amount")
        assert d.dotnet("print rounds").startswith("error: no variable rounds here")
        assert d.dotnet("print Taken") == "5"
        select(d, 3)
        assert (d.dotnet("print amount"), d.dotnet("print order.Count")) == ("7", "2")

        d.dotnet("catch OverflowException")
        assert d.ask("resume")
        assert d.ask("selected_method") == "Shop.Order.Check"
        assert "too dear" in d.dotnet("exception")
        assert marked(d.dotnet("stack")) == [*inlined, "Program.Refuse", "Program.Main"]
        d.ask("clear_breakpoints")

        d.run_to_method("Probe.Stop")
        jumped = ["Program.Middle [tail call]", "Program.Front [tail call]"]
        assert_stacks(d, ["Probe.Stop", *jumped, "Program.Jumps", "Program.Main"])
        select(d, 2)
        assert "optimized out" in d.dotnet("print code")

        d.run_to("RESUMED")
        assert_stacks(d, ["Program.Resumed [inlined]", "Program.ShipAsync.MoveNext"])
        assert "ShipAsync" in d.dotnet("async")
        assert_calm(d)


@pytest.mark.parametrize("kind", ["gdb", "gdb18"])
def test_marking_changes_nothing_else_in_a_backtrace(kind):
    with debug(kind, repaired(DEBUG), extension=True, core=core_at_values(DEBUG)) as d:
        assert d.command("bt") == d.command("bt -no-filters")
        plain = re.sub(r"(?m)^No (locals|symbol table).*\n", "", d.command("bt -full -no-filters"))
        assert d.command("bt -full") == plain
        assert_calm(d)
