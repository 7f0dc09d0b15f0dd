"""The parts of debugger-core that need no debugger, on seeded random input."""

import datetime
import decimal
import importlib
import random
import struct
import subprocess
import sys

import pytest
from tools import ROOT

sys.path.insert(0, str(ROOT / "debugger-core"))
errors, names, spelling, syntax = (
    importlib.import_module(f"aotsym_core.{name}")
    for name in ("errors", "names", "spelling", "syntax")
)


def test_the_core_imports_no_debugger():
    script = "import sys, aotsym_core.commands; sys.exit({'gdb', 'lldb'} & sys.modules.keys() or 0)"
    subprocess.run([sys.executable, "-B", "-c", script], cwd=ROOT / "debugger-core", check=True)


def test_a_printed_string_is_safe_and_reads_back_as_a_key():
    rng = random.Random(1)
    alphabet = "a\"'\\ \0\n\x1b\x7f\x9b\u202e\u2028é\U0001f3a8\U000e0001\udc00"
    for _ in range(500):
        text = "".join(rng.choices(alphabet, k=rng.randrange(8)))
        printed = spelling.quoted(text)
        assert printed.isprintable()
        assert syntax.parse(f"map[{printed}]").steps == ["map", [syntax.Literal(text)]]


@pytest.mark.parametrize("layout", ["<f", "<d"])
def test_a_printed_float_reads_back(layout):
    rng = random.Random(2)
    edges = [struct.pack(layout, number) for number in (0.0, -0.0, 3.4028234e38, 1e-45)]
    for data in edges + [rng.randbytes(struct.calcsize(layout)) for _ in range(500)]:
        text = spelling.floating(data)
        assert text == "NaN" or struct.pack(layout, float(text)) == data


def test_decimals_and_times_agree_with_python():
    rng = random.Random(3)
    for _ in range(300):
        magnitude, scale, sign = rng.getrandbits(rng.randint(1, 96)) + 1, rng.randrange(29), 1
        expected = decimal.Decimal((sign, tuple(map(int, str(magnitude))), -scale))
        assert spelling.decimal(-(1 << 31) | scale << 16, magnitude) == f"{expected:f}"
        microseconds = rng.randrange(315_537_897_600_000_000)
        moment = datetime.datetime.min + datetime.timedelta(microseconds=microseconds)
        assert datetime.datetime.fromisoformat(spelling.moment(microseconds * 10)) == moment


@pytest.mark.parametrize(
    "garbage", [lambda: spelling.decimal(29 << 16, 1), lambda: spelling.moment(2**62 - 1)]
)
def test_impossible_values_are_refused(garbage):
    with pytest.raises(errors.Unreadable):
        garbage()


@pytest.mark.parametrize(
    ("number", "enumerators", "text"),
    [
        (5, {"A": 1, "B": 2, "C": 4, "All": -1}, "A | C"),
        (-1, {"A": 1, "All": -1}, "All"),
        (9, {"A": 1, "B": 2}, "9"),
        (0, {"A": 1}, "0"),
        (3, {"A": 1, "B": 2, "Far": 20}, "3"),
        (7, {f"Day{n}": n for n in range(7)}, "7"),
        (3, {"None": 0, "Read": 1, "Write": 2}, "Read | Write"),
        (1, {"First": 1, "Alias": 1}, "First"),
    ],
)
def test_enums(number, enumerators, text):
    assert spelling.enumeration(number, 4, list(enumerators.items())) == text


@pytest.mark.parametrize(
    ("name", "spelled", "definition"),
    [
        ("A.B<C.D, int>.E", "A::B<C.D, int>::E", "A.B.E"),
        ("A.<F>d__3", "A::<F>d__3", "A.<F>d__3"),
        ("B<int>.E[]", "B<int>.E[]", "System.Array"),
        ("(int, A.B)", "(int, A.B)", "System.ValueTuple"),
    ],
)
def test_type_names(name, spelled, definition):
    assert (names.to_debugger(name), names.definition(name)) == (spelled, definition)
    assert names.from_debugger(spelled) == name


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        (" a . b ", ["a", "b"]),
        ("this->@class", ["this", "class"]),
        ("Größe.<>1__state", ["Größe", "<>1__state"]),
        ("Box<int,List<string>>.Made", ["Box<int, List<string>>", "Made"]),
        ("a[0x1F, 'c']", ["a", [syntax.Literal(31), syntax.Literal("c")]]),
        ("a[1..^2]", ["a", [syntax.Range(syntax.Literal(1), syntax.FromEnd(syntax.Literal(2)))]]),
    ],
)
def test_paths(text, steps):
    assert syntax.parse(text).steps == steps


def test_any_text_is_parsed_or_refused():
    rng = random.Random(4)
    pieces = [*"a.[]<>,^\"'\\-0 @", "..", "0x", "\\u12", "\\U00110000", "true", "9" * 5000]
    texts = ["".join(rng.choices(pieces, k=rng.randrange(9))) for _ in range(5000)]
    refused = 0
    for text in [*texts, "a[" * 10_000]:
        try:
            syntax.parse(text)
        except errors.Refusal:
            refused += 1
    assert 0 < refused < len(texts)
