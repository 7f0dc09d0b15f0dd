"""The stacks of a Release build are those of CoreCLR in Debug. report.py lists what differs."""

import pytest
from debuggers import debug
from lines.readers import source_frames
from release import real_programs
from release.cases import ALL, CONTROL, each
from release.comparison import ABSENT, FALSE_FRAME, FALSE_LINE, MISSING, RIGHT
from release.judging import compared, is_in_shop, native_stacks, repaired
from release.stacks import HARDWARE_FAULTS, Frame, plain_name, shown_stacks
from tools import AOTSYM

SHOWN_BAR = 0.95
REAL_SHOWN_BAR = 0.93  # with the frames of packages, whose callbacks often end in a tail call
LINE_BAR = 0.95
STOPS = 150  # in a debugger, which covers several handlers


@each(ALL)
def test_the_frames_are_shown(shop):
    stacks = compared(shop)
    assert len(stacks.stacks) > 150
    assert stacks.share_shown >= SHOWN_BAR, "\n".join(stacks.totals() + stacks.listed(MISSING))


@each(ALL)
def test_the_frames_have_their_lines(shop):
    stacks = compared(shop)
    assert stacks.share_with_line >= LINE_BAR, "\n".join(stacks.totals() + stacks.listed(ABSENT))


@each(ALL)
@pytest.mark.parametrize("own_log", [False, True], ids=["addresses", "log"])
def test_no_frame_and_no_line_is_false(shop, own_log):
    """The log is the runtime's own text, which has no offsets since .NET 11."""
    stacks = compared(shop, AOTSYM, own_log)
    assert stacks.listed(FALSE_FRAME, FALSE_LINE) == []
    assert stacks.share_shown > 0.5


@pytest.mark.slow
def test_the_judge_finds_nothing_amiss_in_a_debug_build():
    assert compared(CONTROL).listed(FALSE_FRAME, FALSE_LINE, MISSING, ABSENT) == []


@pytest.mark.slow
@pytest.mark.parametrize("name", real_programs.VARIANTS)
def test_nothing_is_false_in_a_real_program(name):
    stack = real_programs.compared(name)
    assert stack.listed(FALSE_FRAME, FALSE_LINE) == []
    assert stack.count(RIGHT) > 0


@pytest.mark.slow
def test_the_frames_of_real_programs_are_shown():
    """Together, since each has only one stack."""
    stacks = [real_programs.compared(name) for name in real_programs.VARIANTS]
    missing = [line for stack in stacks for line in stack.listed(MISSING)]
    share = 1 - sum(s.count(MISSING) for s in stacks) / sum(s.true_count for s in stacks)
    assert share >= REAL_SHOWN_BAR, "\n".join(missing)


def places(frames):
    """The name and line of each of the shop's frames."""
    named = (Frame(plain_name(name or "?"), None, line) for name, line in frames)
    return [(frame.name, frame.line or None) for frame in named if is_in_shop(frame)]


@each(ALL)
def test_llvm_symbolizer_shows_the_same_frames(shop):
    """It gets one address at a time, so it knows of no tail call. A fault's address is the
    instruction's own, and the others follow a call."""
    build, stacks = repaired(shop), native_stacks(shop)
    addresses = {address - back for s in stacks for address in s.addresses for back in (0, 1)}
    theirs = source_frames(build, sorted(addresses))
    for printed, shown in zip(stacks, shown_stacks(AOTSYM, build, stacks), strict=True):
        ours = places((frame.name, frame.line) for frame in shown if frame.kind != "tail call")
        first, *rest = printed.addresses
        readings = [first - 1, first] if printed.exception in HARDWARE_FAULTS else [first - 1]
        stacks_read = ([reading, *(address - 1 for address in rest)] for reading in readings)
        assert ours in [
            places((name, line) for address in read for name, _, line in theirs[address])
            for read in stacks_read
        ], printed.title


def is_among(some, others):
    rest = iter(others)
    return all(frame in rest for frame in some)


def without_frames_under_handlers(frames):
    """A debugger shows a handler, the frames that threw, and then the handler's method again."""
    names = [name for name, _ in frames]
    for first in reversed(range(len(names))):
        if names[first] in names[first + 1 :]:
            second = names.index(names[first], first + 1)
            return without_frames_under_handlers(frames[: first + 1] + frames[second + 1 :])
    return frames


@each(ALL)
@pytest.mark.parametrize("kind", ["gdb", pytest.param("lldb", marks=pytest.mark.slow)])
def test_a_plain_debugger_shows_the_same_frames(kind, shop):
    """Of tail calls it may show fewer. It follows none behind an indirect call, and gives a jump in
    inlined code one frame."""
    build, tail_calls = repaired(shop), 0
    stacks = [printed for printed in native_stacks(shop) if not printed.exception][:STOPS]
    with debug(kind, build, arguments=["quiet"]) as d:
        assert d.ask("break_at_name", "Harness.Audit.Record")
        for printed, shown in zip(stacks, shown_stacks(AOTSYM, build, stacks), strict=True):
            assert d.ask("resume")
            theirs = places((frame["name"], frame["line"]) for frame in d.frames(80))
            most = places((frame.name, frame.line) for frame in shown)
            least = places((f.name, f.line) for f in shown if f.kind != "tail call")
            least, theirs, most = map(without_frames_under_handlers, (least, theirs, most))
            assert is_among(least, theirs) and is_among(theirs, most), (printed.title, theirs, most)
            tail_calls += len(theirs) - len(least)
    assert tail_calls > 0
