"""`aotsym stack` says why a process died."""

import functools
import re
import shutil
import signal
import tempfile
from pathlib import Path

import pytest
from builds import repaired, scratch
from debuggers import marked_line
from stack.parked import (
    NET11,
    NET11_ASYNC,
    NEWEST,
    ODD_NAME,
    as_compiled,
    createdump_tool,
    report,
    running,
    variants,
    variants_with,
)
from tools import aotsym


@functools.cache
def crash(variant, how):
    """The arguments for `aotsym stack`."""
    with running(repaired(variant), Path(tempfile.mkdtemp(dir=scratch().name))) as parked:
        return parked.build.binary, parked.die(how)


def own_frames(frames):
    return [(f["name"], f["line"]) for f in frames if f["assembly"] == "parked" and f["line"]]


def places(variant, *pairs):
    project = repaired(variant).project
    return [
        (f"Parked.{as_compiled(variant, method)}", marked_line(project, marker)[1])
        for method, marker in pairs
    ]


def dying_thread(document):
    return next(t for t in document["threads"] if t["id"] == document["death"]["thread"])


@variants
def test_an_unhandled_exception_with_its_cause(variant):
    document = report(*crash(variant, "unhandled"))
    death = document["death"]
    assert (death["cause"], death["signal"]["name"]) == ("unhandledException", "SIGABRT")
    assert dying_thread(document)["name"] == "main"

    outer = death["exception"]
    assert outer["type"] == "Parked.CheckoutException"
    assert outer["message"] == "Order 7 failed.\nTry \x1b[2Jagain."
    assert own_frames(outer["frames"])[:3] == places(
        variant,
        ("Deaths.Checkout", "CHECKOUT"),
        ("Deaths.Die", "UNHANDLED"),
        ("Program.Obey", "OBEY"),
    )
    (inner,) = outer["inner"]
    assert (inner["type"], inner["hresult"]) == ("System.TimeoutException", "0x80131505")
    assert own_frames(inner["frames"]) == places(
        variant, ("Deaths.Charge", "CHARGE"), ("Deaths.Checkout", "CHECKOUT TRY")
    )
    assert outer["complete"] and inner["complete"] and not inner["inner"]


@variants
def test_an_aggregate_of_rethrown_exceptions(variant):
    outer = report(*crash(variant, "aggregate"))["death"]["exception"]
    assert outer["type"] == "System.AggregateException"
    assert [inner["message"] for inner in outer["inner"]] == [
        f"The bank is silent about {card}." for card in ("first", "second")
    ]
    for inner in outer["inner"]:
        *thrown, awaiter = own_frames(inner["frames"])
        assert thrown == places(
            variant, ("Deaths.Charge", "CHARGE"), ("Deaths.AuthorizeAsync.MoveNext", "AUTHORIZE")
        )
        assert awaiter[0] == "Parked.Deaths.ChargeAsync.MoveNext"
        assert [f["name"] for f in inner["frames"] if f.get("thrownAgain")] == [thrown[-1][0]]


@variants_with(NET11, NET11_ASYNC, since=11)
def test_an_exception_has_the_line_of_each_await_that_it_passed(variant):
    exception = report(*crash(variant, "awaited"))["death"]["exception"]
    assert own_frames(exception["frames"])[:4] == places(
        variant,
        ("Deaths.Charge", "CHARGE"),
        ("Deaths.AskBankAsync.MoveNext", "ASK BANK"),
        ("Deaths.PayAsync.MoveNext", "PAY"),
        ("Deaths.OrderAsync.MoveNext", "ORDER"),
    )


@variants
def test_a_null_reference_on_another_thread(variant):
    document = report(*crash(variant, "null"))
    exception, thread = document["death"]["exception"], dying_thread(document)
    assert (exception["type"], thread["name"]) == ("System.NullReferenceException", "doomed")
    fault = places(variant, ("Places.BalanceOf", "FAULT"))
    assert own_frames(exception["frames"])[:1] == own_frames(thread["frames"])[:1] == fault
    assert thread["complete"]


@variants
def test_a_fail_fast(variant):
    document = report(*crash(variant, "failfast"))
    death = document["death"]
    assert (death["cause"], death["exception"]) == ("failFast", None)
    assert death["message"] == 'The ledger is "off" by 3 €.'
    assert own_frames(dying_thread(document)["frames"])[:1] == places(
        variant, ("Deaths.Die", "FAILFAST")
    )


@variants
def test_a_stack_overflow_is_named_and_folded(variant):
    document = report(*crash(variant, "overflow"))
    thread = dying_thread(document)
    assert (document["death"]["cause"], thread["name"]) == ("stackOverflow", "doomed")
    assert thread["complete"]
    depth = sum(bool(re.search(r"\.P[io]ng$", frame["name"] or "")) for frame in thread["frames"])
    assert depth > 4000

    paragraphs = aotsym("stack", *crash(variant, "overflow")).stdout.split("\n\n")
    assert paragraphs[0].startswith("The process died of a stack overflow on thread ")
    text = next(paragraph for paragraph in paragraphs[1:] if '"doomed"' in paragraph)
    more = int(re.search(r"--- those 2 frames (\d+) more times ---", text)[1])
    assert len(re.findall(r"\.P[io]ng ", text)) + 2 * more == depth


@variants
@pytest.mark.parametrize(
    ("how", "number"), [("segfault", signal.SIGSEGV), ("abort", signal.SIGABRT)]
)
def test_a_crash_in_native_code(variant, how, number):
    document = report(*crash(variant, how))
    death, thread = document["death"], dying_thread(document)
    assert (death["cause"], death["signal"]["number"]) == ("signal", number)
    assert death["signal"]["address"] == ("0x10" if how == "segfault" else None)
    assert own_frames(thread["frames"])[:1] == places(variant, ("Deaths.Die", how.upper()))
    top = thread["frames"][0]
    assert Path(top["module"]).name.startswith("libc.") and not top["plumbing"]


def test_a_dump_that_the_runtime_has_createdump_write(tmp_path):
    build = repaired(NEWEST).copy_to(tmp_path)
    shutil.copy(createdump_tool(), tmp_path)
    settings = {"EnableMiniDump": "1", "MiniDumpType": "4", "MiniDumpName": str(tmp_path / "dump")}
    with running(build, env={f"DOTNET_Dbg{key}": v for key, v in settings.items()}) as parked:
        parked.process.communicate("null\n", timeout=300)
    document = report(build.binary, tmp_path / "dump")
    assert document["death"]["exception"]["type"] == "System.NullReferenceException"
    assert dying_thread(document)["name"] == "doomed"
    assert all(thread["complete"] for thread in document["threads"])


def test_an_exception_that_is_its_own_cause():
    exception = report(*crash(NEWEST, "cycle"))["death"]["exception"]
    assert exception["type"] == "Parked.Deaths.LoopException"
    assert (exception["inner"], exception["complete"]) == ([], False)


def test_the_text():
    text = aotsym("stack", *crash(NEWEST, "unhandled")).stdout
    assert "\x1b" not in text
    plain = re.sub(r" in \S+", "", re.sub(r"\b0x\w+|\b\d+(?= #)", "N", text))
    paragraphs = plain.split("\n\n")
    left, right = 'N #18 "left"', 'N #19 "right"'
    assert paragraphs[:3] == [
        'The process died of an unhandled exception on thread N #1 "main".',
        "Parked.CheckoutException: Order 7 failed.\n"
        "  | Try \\x1b[2Jagain.\n"
        "    at Parked.Deaths.Checkout [handler]\n"
        "    at Parked.Deaths.Die\n"
        "    at Parked.Program.Obey\n"
        "    at Parked.Program.Main\n"
        "Caused by System.TimeoutException: The bank is silent about 4711.\n"
        "    at Parked.Deaths.Charge\n"
        "    at Parked.Deaths.Checkout",
        "Deadlock:\n"
        f"    thread {left} waits for the lock on Parked.Account N, held by thread {right}\n"
        f"    thread {right} waits for the lock on Parked.Account N, held by thread {left}",
    ]
    assert paragraphs[3].startswith('Thread N #1 "main"')
    odd = ODD_NAME.replace("\x1b", "\\x1b")
    assert f'Thread N #2 "plain", waiting\nThread N #17 "{odd}", waiting\n    at ' in plain
    assert plain.count("at Parked.Places.Inner\n") == plain.count("at Parked.Places.Wait\n") == 1
    file, line = marked_line(repaired(NEWEST).project, "CHARGE")
    assert f"at Parked.Deaths.Charge in {repaired(NEWEST).project / file}:{line}\n" in text

    assert "RhpThrowEx" not in text
    assert "at RhpThrowEx" in aotsym("stack", *crash(NEWEST, "unhandled"), "--plumbing").stdout
