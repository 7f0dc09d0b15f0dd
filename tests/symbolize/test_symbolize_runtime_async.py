"""`aotsym symbolize` on exceptions that passed runtime-async methods in tests/programs/parked."""

import re

from builds import repaired, stock
from debuggers import marked_line
from stack.parked import NET11_ASYNC, report, running
from symbolize.added import without_added_frames
from tools import aotsym, run

SUSPENDED = ["ASK BANK", "PAY", "ORDER"]
NEVER_SUSPENDED = ["AUTHORIZE", "AWAIT"]


def symbolize(log):
    return aotsym("symbolize", repaired(NET11_ASYNC).binary, input=log)


def lines_of(markers):
    return [marked_line(stock(NET11_ASYNC).project, marker)[1] for marker in markers]


def async_frames(text):
    """The lines that each async method's frame was given."""
    frames = re.findall(r".*Deaths\.\w+Async[(,].*", without_added_frames(text))
    return [[int(n) for n in re.findall(r"Deaths\.cs:line (\d+)", frame)] for frame in frames]


def symbolized_death(how):
    dying = ["prlimit", "--core=0", stock(NET11_ASYNC).binary]
    return symbolize(run(*dying, input=f"{how}\n", code=None).stderr).stdout


def test_a_frame_without_offset_has_the_line_of_its_call():
    found = async_frames(symbolized_death("aggregate"))
    assert found[:2] == [[line] for line in lines_of(NEVER_SUSPENDED)]


def test_a_suspended_frame_without_offset_has_its_await_among_its_lines():
    """These methods also make a virtual call, which could lead to the stub that resumes another."""
    text = symbolized_death("awaited")
    for found, line in zip(async_frames(text), lines_of(SUSPENDED), strict=True):
        assert line in found, text
    assert "CaptureContexts" not in text  # whose call of a helper leads to none of these


def test_the_address_of_a_suspended_method_is_not_taken_for_another_builds(tmp_path):
    """With StackTraceSupport=false, the runtime logs the addresses that the exception holds."""
    with running(repaired(NET11_ASYNC), tmp_path) as parked:
        frames = report(parked.build.binary, parked.die("awaited"))["death"]["exception"]["frames"]
    log = "System.TimeoutException: late\n"
    for frame in frames:
        if not frame.get("inlined") and not frame.get("tailCall"):
            log += f"   at parked!<BaseAddress>+{frame['offset']}\n"
        if frame.get("thrownAgain"):
            break
    done = symbolize(log)
    assert not done.stderr and "[tail call]" not in done.stdout and "missing" not in done.stdout
    assert async_frames(done.stdout) == [[line] for line in lines_of(SUSPENDED)]
