"""The repair turns no right line into a wrong one, in any reader. Where its answer differs from
that of the compiler's own symbols, an unoptimised build of the same source judges."""

import collections
import functools

import pytest
from builds import Variant, fixed, stock
from fix.dump import sequences
from lines.judge import Judge, listing
from lines.readers import READERS, ask

USUAL = [
    Variant("lines"),
    Variant("lines", 8),
    Variant(),
    Variant(net=11),
    Variant(arch="arm64"),
    *(Variant(name) for name in ("stepped", "parked", "names", "exhibits", "doomed", "leaky")),
]
SLOW = [
    Variant(net=9),
    Variant("lines", 9),
    Variant("lines", arch="arm64"),
    Variant("fsharp"),
    Variant("profiled"),
]


def each(builds):
    cases = [pytest.param(v, id=str(v), marks=[pytest.mark.slow] * (v in SLOW)) for v in builds]
    return pytest.mark.parametrize("variant", cases)


variants = each(USUAL + SLOW)


def unoptimized(variant):
    return stock(Variant(variant.program, config="Debug"))


@functools.cache
def judge(program):
    return Judge(unoptimized(Variant(program)))


@functools.cache
def source_lines(build):
    """The program's own lines that have a row. A breakpoint on any other moves."""
    names = {source.name for source in build.project.glob("*.[cf]s")}
    rows = (row for table in sequences(build.debug).values() for rows in table for row in rows)
    return sorted({(file, line) for _, file, line, _ in rows if file in names})


@functools.cache
def true_lines(variant):
    """For each call in the program's own methods that the judge knows, the lines it may have."""
    calls = listing(stock(variant))
    verdicts = {c: judge(variant.program).lines_of(c, calls) for c in calls.own_calls()}
    return {call: lines for call, lines in verdicts.items() if lines}


@functools.cache
def answers(reader, variant, state):
    build = (
        stock(variant) if state == "stock" else fixed(stock(variant), inputs=state == "repaired")
    )
    addresses = [call.address for call in listing(stock(variant)).calls]
    return ask(reader, build, addresses, source_lines(stock(variant)))


@variants
@pytest.mark.parametrize("state", ["repaired", "repaired without inputs"])
def test_no_call_gets_a_worse_line(variant, state):
    """Run with -rP to see the counts."""
    before, after = (answers("llvm-symbolizer", variant, s).lines for s in ("stock", state))
    counts, spoiled = collections.Counter(), []
    for call, truth in true_lines(variant).items():
        old, new = before[call.address], after[call.address]
        counts["stock right"] += old in truth
        counts["right" if new in truth else "wrong" if new else "none"] += 1
        if old in truth and new and new not in truth:
            spoiled.append((call, old, new))
    print(dict(counts))
    assert spoiled == []
    assert counts["right"] >= (0.85 if state == "repaired" else 0.7) * counts["stock right"] > 20
    if state == "repaired":
        assert counts["wrong"] == 0


@variants
@pytest.mark.parametrize("reader", READERS[1:])
def test_the_readers_agree_on_every_call(variant, reader):
    """Also those of the class library, so the judge's verdict holds for each reader."""
    expected, found = (answers(r, variant, "repaired") for r in ("llvm-symbolizer", reader))
    assert len(expected.lines) > 5000
    assert {a: (n, found.lines[a]) for a, n in expected.lines.items() if n != found.lines[a]} == {}
    if reader == "symbolic":
        assert {
            (n, found.names[a]) for a, n in expected.names.items() if n != found.names[a]
        } == set()


# The rows of .NET 11 put a breakpoint on an await where the method resumes, so they are no measure.
@each(v for v in USUAL + SLOW if v.net != 11)
@pytest.mark.parametrize("debugger", ["gdb", "lldb"])
def test_no_breakpoint_leaves_its_statement(variant, debugger):
    """A breakpoint that the compiler's symbols put on its line stays on it, in each method where
    the unoptimised build has that line. It moves on only as far as the code runs straight, as over
    a prologue. An epilogue does not count, since the compiler gives them all one line."""
    calls, theirs = listing(stock(variant)), judge(variant.program).listing
    before, after = (answers(debugger, variant, state).breaks for state in ("stock", "repaired"))
    truth = ask(debugger, unoptimized(variant), [], before).breaks
    checked, moved = 0, []
    for (file, line), places in before.items():
        methods = {theirs.method_at(at) for at, found in truth[file, line] if found == line}
        kept = [at for at, found in after[file, line] if found == line]
        for address, found in places:
            if (
                found != line
                or calls.method_at(address) not in methods
                or calls.is_epilogue(address)
            ):
                continue
            checked += 1
            if not any(calls.is_same_stop(address, other) for other in kept):
                moved.append(
                    (file, line, hex(address), [(hex(a), n) for a, n in after[file, line]])
                )
    assert moved == []
    assert checked > 20
