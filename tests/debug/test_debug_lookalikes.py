"""What looks like something else in the symbols is shown truly, or not at all.

The truth is what tests/programs/exhibits/Lookalikes.cs prints when it runs by itself."""

import functools
import re

import pytest
from builds import Variant, repaired, stock
from debug.exhibits import ARM64, DEBUG, RELEASE, X64, assert_calm, extended, setups
from debuggers import debug
from tools import aotsym, run

NEWEST_DEBUG = Variant("exhibits", 10, "Debug")
ALL_FOLDED = Variant("exhibits", 10, "Release", properties=("StackTraceSupport=false",))
UNOPTIMIZED = setups(
    DEBUG, NEWEST_DEBUG, variants=[v for v in X64 if v.config == "Debug"], emulated=True
)
ARGUMENTS = ["lookalikes"]
both_debuggers = pytest.mark.parametrize("kind", ["gdb", "lldb"])


@functools.cache
def truth():
    output = run(stock(RELEASE).binary, *ARGUMENTS).stdout
    pairs = re.findall(r"(?m)^(\S+) = (.*)$", output)
    return {name: "true" if text == "True" else text for name, text in pairs}


def answers(ask, expressions):
    """Each value as the program would print it, or None for a refusal."""
    texts = {expression: ask(expression) for expression in expressions}
    return {e: None if "error: " in text else text.strip('"') for e, text in texts.items()}


def own_command(d, expression):
    text = d.printed(expression)
    return "error: " if re.search("error: |<optimized out>", text) else text.split()[-1]


# What no debugger can know without running code. `poster` and `proof` share a base class whose
# property one overrides and the other hides.
UNKNOWABLE = """
    bowl.Material exactBowl.Material exactBowl.Lids meter.Permille Hygrometer.Limit alarm.Message
    argument.Message mute.Message poster.Copies proof.Copies rooms["hall"]
""".split()  # noqa: SIM905


@pytest.mark.parametrize("setup", UNOPTIMIZED)
def test_members_and_statics(setup):
    with extended(setup, arguments=ARGUMENTS) as d:
        d.run_to("MEMBERS")
        paths = [e for e in truth() if not e.endswith(")") and not e.startswith(("Hours", "Stock"))]
        expected = {path: None if path in UNKNOWABLE else truth()[path] for path in paths}
        assert answers(lambda path: d.dotnet(f"print {path}"), paths) == expected
        assert "runs code" in d.dotnet("print meter.Permille")
        assert "its comparer" in d.dotnet('print rooms["hall"]')
        assert d.dotnet("print alarm").startswith('Museum.AlarmException (_message = "quiet")')
        assert 'Ware.Material = "clay"' in d.dotnet("print bowl")
        assert_own_commands_are_true(d)

        pending = " <the initializer of Museum.{} has not finished>".format
        statics = [e for e in truth() if e.startswith(("Hours", "Stock"))]
        if d.build.variant.net == 8:  # whose compiler leaves these types' statics out
            statics = [name for name in statics if name.startswith("Hours")]
        d.run_to("UNOPENED")
        for name in statics:
            assert d.dotnet(f"print {name}").endswith(pending(name.rpartition(".")[0]))
        d.run_to("OPENING")
        assert d.dotnet("print Opens") == truth()["Hours.Opens"] + pending("Hours")
        d.run_to("OPENED")
        expected = {name: truth()[name] for name in statics}
        assert answers(lambda name: d.dotnet(f"print {name}"), statics) == expected

        if d.is_gdb:  # the C library has a function `index`
            d.run_to("LAMBDA")
            assert [d.value("index", level) for level in (0, 1)] == [int(truth()["index"]) + 1] * 2
        assert_calm(d)


def assert_own_commands_are_true(d):
    paths = [e for e in truth() if re.fullmatch(r"[a-z]\w+\.\w+", e) and e != "shown.Handles"]
    if d.is_gdb and d.build.variant != ARM64:
        paths += ["vase.Weight()", "urn.Weight()", "vase.Age()"]
    else:  # lldb takes an inherited field before it looks at anything else
        paths.remove("exactBowl.Lids")
    given = answers(lambda path: own_command(d, path), paths)
    assert {path: text for path, text in given.items() if text not in (None, truth()[path])} == {}
    stored = {"vase.Shelf", "vase.Handles", "exactVase.Material", "meter.Checked", "vase.Age()"}
    assert None not in [given[path] for path in stored & given.keys()]
    for name in ("signed", "unsigned"):
        assert own_command(d, name + "_") == truth()[name]


@both_debuggers
def test_an_absent_local_is_not_taken_for_a_c_function(kind):
    with debug(kind, repaired(RELEASE), arguments=ARGUMENTS) as d:
        d.run_to("LAMBDA")
        assert d.value("time", 1) in ("<absent>", 3)
        assert d.value("y1", 1) in ("<absent>", 6)


@both_debuggers
def test_an_optimised_thread_static_is_known_but_absent(kind):
    with extended((kind, RELEASE), arguments=ARGUMENTS) as d:
        d.run_to_method("Lookalikes.Touch")
        assert d.dotnet("print Cloakroom.Hook") == "error: optimized out"


def raw(number, size):
    return (
        f"<shared code, raw bytes: {number.to_bytes(size, 'little', signed=number < 0).hex(' ')}>"
    )


@both_debuggers
def test_folded_instances_show_only_what_is_true_of_each(kind):
    with extended((kind, RELEASE), arguments=ARGUMENTS) as d:
        for owner, item, moves, spare in [
            ("int", -1, 1, -5),
            ("uint", 4_000_000_000, 2, 4_000_000_005),
        ]:
            d.run_to_method("Case<T>.Put")
            assert d.dotnet("print this").startswith(f"Museum.Case<{owner}> at ")
            assert d.dotnet("print item") == raw(item, 4)
            assert d.printed("item").count(raw(item, 4)) == 1
            assert d.dotnet("print spares[0]") == str(spare)
            assert d.value("moves") == moves
            assert "error" in d.printed("this->Item") or d.printed("this->Item").endswith(" 0")

        hours, leap_day = 3 * 36_000_000_000, 638_447_616_000_000_000  # in ticks
        for ticks in (42, hours, leap_day):
            d.run_to_method("Peg<T>.Hang")
            assert d.dotnet("print thing") == raw(ticks, 8)

        for strokes in (21, 22):  # which comes after a long, and then after a double
            d.run_to_method("Case<T>.Dust")
            assert d.value("strokes") in ("<absent>", strokes)
        assert_calm(d)


def test_without_inputs_any_instance_may_be_folded():
    with debug("gdb", repaired(RELEASE, inputs=False), arguments=ARGUMENTS) as d:
        d.run_to("HANG")
        assert d.names(1)[0].endswith("__Hang <may be shared>")
        assert d.printed("/x thing").endswith("{bytes = {0x2a, 0x0, 0x0, 0x0, 0x0, 0x0, 0x0, 0x0}}")


def assert_names_both(text):
    mark = re.search(r" <shared with (.*?)>", text)
    assert mark and {"Museum.Lookalikes.Lend", "Museum.Lookalikes.Sell"} <= set(
        re.split(", | and ", mark[1])
    ), text


def test_a_log_says_that_methods_share_their_code():
    build = repaired(ALL_FOLDED)
    log = run(build.binary, *ARGUMENTS).stdout
    frames = re.findall(r"(?m)^ +at .*", aotsym("symbolize", build.binary, input=log).stdout)
    assert len(frames) == 4
    for thrower, caller in (frames[:2], frames[2:]):
        assert_names_both(thrower)
        assert re.search(r" in Museum\.Lookalikes\.Share(,|$)", caller)
    aotsym("verify", "--deep", "--fail-on", "warning", build.binary)


@both_debuggers
def test_a_stack_says_that_methods_share_their_code(kind):
    with extended((kind, ALL_FOLDED), arguments=ARGUMENTS) as d:
        d.dotnet("catch NotSupportedException")
        assert d.ask("resume")
        assert_names_both("\n".join(map(str, d.names())))
        stack = d.dotnet("stack").splitlines()
        caller = next(i for i, line in enumerate(stack) if "Lookalikes.Share" in line)
        assert_names_both(stack[caller - 1])
        assert_calm(d)
