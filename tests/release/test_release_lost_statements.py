"""A breakpoint on a statement without code lies in padding, which no reader confuses with code."""

import bisect
import functools
import re

import pytest
from debuggers import debug
from lines.readers import READERS, ask
from release.cases import ALL, USUAL, each
from release.counting import member_lines, statement_lines
from release.judging import repaired
from release.shops import native, sources
from tools import run

PLACEHOLDER = "<optimized away>"
slow = pytest.mark.slow


@functools.cache
def code_of(shop):
    """The start and end of each piece of code, by the compiler's own symbols."""
    found = re.findall(r"(?m)^(\w+) (\w+) [tTwW] ", run("nm", "-S", native(shop).debug).stdout)
    return sorted((int(start, 16), int(start, 16) + int(size, 16)) for start, size in found)


def gap_at(shop, address):
    """The end of the code before the address and the start of that after it; None within code."""
    code = code_of(shop)
    after = bisect.bisect_right(code, (address + 1, 0))
    return (code[after - 1][1], code[after][0]) if code[after - 1][1] <= address else None


@functools.cache
def breakpoints(kind, shop):
    """The locations of each statement's line, and of the line above it."""
    files = sources(shop.seed).items()
    lines = {(file, n - up) for file, text in files for n in statement_lines(text) for up in (0, 1)}
    return ask(kind, repaired(shop), [], sorted(lines)).breaks


def lost_lines(kind, shop):
    return {
        (file, line): places[0][0]
        for (file, line), places in breakpoints(kind, shop).items()
        if len(places) == 1 and places[0][1] == line and gap_at(shop, places[0][0])
    }


@each(ALL)
@pytest.mark.parametrize(
    "kind", ["gdb", "lldb", pytest.param("gdb18", marks=slow), pytest.param("lldb21", marks=slow)]
)
def test_only_a_first_statement_moves_and_only_within_its_method(kind, shop):
    """Those of trimmed methods too. A blank line or a brace leads to the next statement."""
    found, amiss = breakpoints(kind, shop), []
    for file, text in sources(shop.seed).items():
        statements = statement_lines(text)
        for line in statements:
            member = member_lines(text, line)
            is_first = line == next(n for n in statements if n in member)
            shown = {n for _, n in found[file, line]}
            # After a prologue, lldb shows the line of a method that is inlined there.
            strays = {n for n in shown if n not in member and kind.startswith("gdb")}
            if not shown or (strays if is_first else shown != {line}):
                amiss.append((file, line, shown))
            is_opening = text.splitlines()[line - 2].strip() in ("", "{")
            if is_opening and not {n for _, n in found[file, line - 1]} <= shown | {line - 1}:
                amiss.append((file, line - 1, found[file, line - 1]))
    assert amiss == []
    assert len(lost_lines(kind, shop)) > 5


@each(ALL)
def test_lldb_breaks_in_no_code_where_gdb_finds_none(shop):
    """lldb also takes the rows that begin no statement, which a line with a call keeps."""
    for file, line in lost_lines("gdb", shop).keys() - lost_lines("lldb", shop).keys():
        assert "(" in " ".join(sources(shop.seed)[file].splitlines()[line - 1 :]).split(";")[0]


@each(ALL)
@pytest.mark.parametrize("reader", READERS)
def test_the_edges_of_the_padding_have_no_line(reader, shop):
    """A return address may be a method's end, and a reader may look one byte before an entry."""
    lost = lost_lines("gdb", shop)
    edges = {
        edge
        for at in lost.values()
        for end, start in [gap_at(shop, at)]
        for edge in (end, start - 1)
    }
    found = ask(reader, repaired(shop), [*edges, *lost.values()])
    assert all(found.names[at].endswith(PLACEHOLDER) for at in lost.values())
    assert [found.lines[at] for at in lost.values()] == [line for _, line in lost]
    assert [hex(edge) for edge in edges if found.lines[edge]] == []


@pytest.mark.parametrize("kind", ["gdb", "lldb"])
def test_the_extension_says_that_it_will_never_stop(kind):
    shop = USUAL[0]
    lost = lost_lines("lldb", shop)
    kept = next(
        line
        for line, places in breakpoints("lldb", shop).items()
        if not any(gap_at(shop, at) for at, _ in places)
    )
    with debug(kind, repaired(shop), extension=True, arguments=["quiet"]) as d:
        said = "".join(d.command(f"b {file}:{line}") for file, line in (min(lost), kept))
        said += d.command("b Harness.Runner.Begin") + d.command("run")
        said += d.log.read_text()
    assert re.findall(r"aotsym: breakpoint (\d+) will never stop", said) == ["1"]
