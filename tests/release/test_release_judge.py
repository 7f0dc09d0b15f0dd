"""The judge notices each kind of fault, in stacks and stops that are written here."""

from collections import Counter

import pytest
from release import breakpoints as stops
from release.comparison import (
    ABSENT,
    FALSE_FRAME,
    FALSE_LINE,
    LINELESS,
    MISSING,
    RIGHT,
    Comparison,
)
from release.generator import generate
from release.stacks import ShownFrame, TrueFrame, plain_name, source_name

TRUTH = [TrueFrame("Inner", "A.cs", 5), TrueFrame("Outer", "A.cs", 22, around=(20, 22))]
INNER, OUTER = ShownFrame("Inner", "A.cs", 5), ShownFrame("Outer", "A.cs", 22)


class AlwaysInlined:
    def loss(self, *_):
        return "inlined", 0


def outcomes(truth, shown):
    comparison = Comparison(lambda _: True, AlwaysInlined())
    comparison.add(None, truth, shown)
    return [verdict.outcome for verdict in comparison.stacks[0]]


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        ([INNER, OUTER], [RIGHT, RIGHT]),
        ([OUTER], [MISSING, RIGHT]),
        ([INNER, ShownFrame("Other", "A.cs", 9), OUTER], [RIGHT, FALSE_FRAME, RIGHT]),
        ([INNER, INNER, OUTER], [RIGHT, FALSE_FRAME, RIGHT]),
        ([OUTER, INNER], [MISSING, RIGHT, FALSE_FRAME]),
        ([INNER, ShownFrame("Outer", "A.cs", 20)], [RIGHT, RIGHT]),
        ([INNER, ShownFrame("Outer", "A.cs", 21)], [RIGHT, FALSE_LINE]),
        ([INNER, ShownFrame("Outer", "B.cs", 22)], [RIGHT, FALSE_LINE]),
        ([INNER, ShownFrame("Outer", None, None)], [RIGHT, ABSENT]),
        ([INNER, ShownFrame("Outer", "A.cs", None, choices=(22, 30))], [RIGHT, ABSENT]),
        ([INNER, ShownFrame("Outer", "A.cs", None, choices=(29, 30))], [RIGHT, FALSE_LINE]),
    ],
)
def test_frames(shown, expected):
    assert outcomes(TRUTH, shown) == expected


def test_hidden_code_may_lack_a_line_but_not_have_another():
    truth = [TrueFrame("Inner", "A.cs", 4, is_hidden=True)]
    assert outcomes(truth, [ShownFrame("Inner", None, None)]) == [LINELESS]
    assert outcomes(truth, [INNER]) == [FALSE_LINE]


@pytest.mark.parametrize(
    ("type_name", "method", "ours"),
    [
        ("Shop.Order+<>c", "<Run>b__3_1", "Shop.Order.Run.lambda_1"),
        ("Shop.Order+<>c__DisplayClass3_0", "<Run>b__2", "Shop.Order.Run.lambda_2"),
        ("Shop.Order", "<Run>g__Part|3_0", "Shop.Order.Run.Part"),
        ("Shop.Order+<RunAsync>d__3", "MoveNext", "Shop.Order.RunAsync.MoveNext"),
        ("Shop.Cache`2[TKey,TValue]", ".ctor", "Shop.Cache<int, TValue>..ctor(int)"),
    ],
)
def test_names(type_name, method, ours):
    assert source_name(type_name, method) == plain_name(ours)


@pytest.mark.parametrize(
    ("ran", "stopped", "line", "is_at_home", "expected"),
    [
        ([0, 1], [0, 1], 7, True, stops.EXACT),
        ([0, 1], [0, 1, 1], 7, True, stops.MORE_OFTEN),
        ([0, 1], [0, 0], 7, True, stops.LESS_OFTEN),
        ([0, 1], [], 7, True, stops.NEVER_HIT),
        ([0, 1], [0, 1], 8, True, stops.MOVED),
        ([0, 1], [0, 2], 7, True, stops.FALSE_PATH),
        ([], [0], 7, True, stops.FALSE_PATH),
        ([0, 1], [0, 2], 8, True, stops.MOVED_OFF_PATH),
        ([0, 1], [0, 1], 7, False, stops.OTHER_METHOD),
    ],
)
def test_stops(ran, stopped, line, is_at_home, expected):
    frames = [("Shop.Order.Run", "A.cs", line)]
    assert stops.outcome_of(7, Counter(ran), Counter(stopped), frames, is_at_home) == expected


def test_a_seed_decides_the_program_and_nothing_in_it_holds_the_compiler_back():
    assert generate(1) == generate(1) != generate(2)
    assert not any("MethodImpl" in text for text in generate(1).values())
