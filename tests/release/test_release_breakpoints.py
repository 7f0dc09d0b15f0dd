"""A breakpoint in a Release build stops when its statement runs. report.py lists what differs."""

import functools

import pytest
from release.breakpoints import FALSE, WEAK, Breakpoints
from release.cases import ALL, CONTROL, USUAL
from release.judging import repaired

OWN_LINE_BAR = 0.95
X64 = [shop for shop in ALL if shop.arch == "x64"]

sessions = pytest.mark.parametrize(
    ("kind", "shop"),
    [
        *(
            pytest.param("gdb", shop, marks=[pytest.mark.slow] * (shop not in USUAL))
            for shop in X64
        ),
        *(pytest.param("lldb", shop, marks=pytest.mark.slow) for shop in USUAL),
    ],
    ids=str,
)


@functools.cache
def judged(kind, shop):
    return Breakpoints(kind, repaired(shop), shop.seed)


@sessions
def test_breakpoints_stop_on_their_own_lines(kind, shop):
    stops = judged(kind, shop)
    assert len(stops.executed) > 350
    assert stops.share_on_own_line >= OWN_LINE_BAR, "\n".join(stops.totals() + stops.listed(*WEAK))


@sessions
def test_no_breakpoint_stops_where_its_statement_is_not(kind, shop):
    assert judged(kind, shop).listed(*FALSE) == []


@pytest.mark.slow
def test_the_judge_finds_nothing_amiss_in_a_debug_build():
    assert judged("gdb", CONTROL).listed(*FALSE, *WEAK) == []
