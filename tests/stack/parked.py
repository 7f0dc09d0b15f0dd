"""Runs tests/programs/parked, and compares a tool's stacks with those of `aotsym stack`.

A tool joins the identical-stacks test like this:

    @variants
    def test_my_tool(variant):
        with running(repaired(variant)) as parked:
            assert_identical(parked.threads(), {thread_id: [Frame(name, line), ...], ...})
"""

import contextlib
import json
import re
import signal
from pathlib import Path
from typing import NamedTuple

import pytest
from builds import RUNTIME_ASYNC, Variant
from stack.puppet import Puppet, wait_until
from tools import aotsym, run

NEWEST, OLDEST = Variant("parked", 10, "Release"), Variant("parked", 8, "Debug")
NET11, NET11_ASYNC = Variant("parked", 11), Variant("parked", 11, properties=(RUNTIME_ASYNC,))
X64 = [Variant("parked", net, config) for net in (8, 9, 10, 11) for config in ("Debug", "Release")]
X64 += [NET11_ASYNC, Variant("parked", 11, "Debug", properties=(RUNTIME_ASYNC,))]


def variants_with(*quick, since=8):
    """Parametrizes a test by `variant`. All but these are slow."""
    chosen = [variant for variant in X64 if variant.net >= since]
    cases = [
        pytest.param(v, id=str(v), marks=[] if v in quick else pytest.mark.slow) for v in chosen
    ]
    return pytest.mark.parametrize("variant", cases)


variants = variants_with(NEWEST, OLDEST, NET11)
async_variants = variants_with(NEWEST, OLDEST, NET11, NET11_ASYNC)


def as_compiled(variant, method):
    """With runtime async a method has no state machine, and so no MoveNext."""
    return method.removesuffix(".MoveNext") if RUNTIME_ASYNC in variant.properties else method


# For each parked thread, the program's own frames: the method after "Parked.", and the comment that
# ends its line.
PARK = ("Program.Park", "PARK")
THROW = ("Places.Throw", "THROW")
PLAIN = [PARK, ("Places.Inner", "INNER"), ("Places.Plain", "PLAIN")]
ODD_NAME = 'odd \x1b[31m"näme" \U0001f600'
PLACES = {
    "main": [("Program.Main", "MAIN")],
    "plain": PLAIN,
    ODD_NAME: PLAIN,
    "generic": [PARK, ("Shelf<int>.Hold<double>", "HOLD"), ("Places.Generic", "GENERIC")],
    "catch": [PARK, ("Places.Catch", "CATCH"), THROW, ("Places.Catch", "CATCH TRY")],
    "finally": [
        PARK,
        ("Places.Unwind", "FINALLY"),
        THROW,
        ("Places.Unwind", "FINALLY TRY"),
        ("Places.Finally", "FINALLY CALLER"),
    ],
    "filter": [PARK, ("Places.Filter", "FILTER"), THROW, ("Places.Filter", "FILTER TRY")],
    "null": [
        PARK,
        ("Places.Null", "NULL"),
        ("Places.BalanceOf", "FAULT"),
        ("Places.Null", "NULL TRY"),
    ],
    "divide": [
        PARK,
        ("Places.Divide", "DIVIDE"),
        ("Places.Share", "SHARE"),
        ("Places.Divide", "DIVIDE TRY"),
    ],
    "async": [PARK, ("Places.InnerAsync.MoveNext", "CONTINUATION"), ("Places.Async", "ASYNC")],
    "callback": [PARK, ("Places.Compare", "COMPARE"), ("Places.Callback", "CALLBACK")],
    "owner": [PARK, ("Places.Own", "OWN")],
    "waiter 1": [("Places.Wait", "WAIT")],
    "waiter 2": [("Places.Wait", "WAIT")],
    "gate": [("Places.WaitAtGate", "GATE")],
    "mutex": [("Places.WaitForMutex", "MUTEX")],
    "join": [("Places.Join", "JOIN")],
    "left": [("Places.Cross", "CROSS")],
    "right": [("Places.Cross", "CROSS")],
}


class Frame(NamedTuple):
    name: str | None
    line: int | None  # None where there is none, or where the tool gives no lines


def report(*arguments, **options):
    """The JSON of `aotsym stack`, with plumbing."""
    return json.loads(aotsym("stack", "--format", "json", *arguments, **options).stdout)


def named_threads(document):
    """The parked threads of a report, by name."""
    return {thread["name"]: thread for thread in document["threads"] if thread["name"] in PLACES}


def managed_frames(thread, plumbing=True, inlined=True, tail_calls=True):
    """The frames that are inlined at a tail call go with it."""
    jumps = {frame["address"] for frame in thread["frames"] if "tailCall" in frame}
    return [
        Frame(frame["name"], frame["line"])
        for frame in thread["frames"]
        if frame["kind"] != "native"
        and (plumbing or not frame["plumbing"])
        and (inlined or "inlined" not in frame)
        and (tail_calls or frame["address"] not in jumps)
    ]


def assert_identical(threads, stacks, *, lines=True, to_entry=True, **kinds):
    """Holds `stacks`, a tool's frames by kernel thread id and newest first, against `threads` from
    `named_threads`. The tool's native frames do not count. `lines`, and the `kinds` of frame that
    `managed_frames` takes, say whether it gives those. Unless `to_entry`, its stacks may end early,
    though not before the program's own first frame."""
    assert threads.keys() == PLACES.keys()
    for name, thread in threads.items():
        expected = managed_frames(thread, **kinds)
        known = {frame.name for t in threads.values() for frame in managed_frames(t, **kinds)}
        found = [Frame(*frame) for frame in stacks[thread["id"]] if frame[0] in known]
        if not lines:
            expected, found = ([f._replace(line=None) for f in s] for s in (expected, found))
        if not to_entry:
            own = next(i for i, frame in enumerate(expected) if frame.name.startswith("Parked."))
            expected = expected[: max(len(found), own + 1)]
        assert found == expected, f"thread {name!r}:\n{found}\nis not\n{expected}"


def createdump_tool():
    """From the newest runtime that is installed."""
    runtimes = re.findall(r"NETCore\.App (\S+) \[(.*)\]", run("dotnet", "--list-runtimes").stdout)
    version, folder = runtimes[-1]
    return Path(folder, version, "createdump")


class Parked(Puppet):
    """It answers "ping" with "pong". "busy" starts threads that allocate, throw and collect."""

    def __init__(self, build, process, folder):
        super().__init__(build, process, folder)
        self.managed_ids = {}  # by thread name, as is the next
        self.traces = {}  # the lines of the runtime's own StackTrace
        while (line := self.line()) != "ready":
            if line.startswith("thread "):
                _, number, name = line.split(" ", 2)
                self.managed_ids[name], self.traces[name] = int(number), []
            else:
                self.traces[name].append(line.strip())
        self.settle()

    def task_files(self, name):
        """The text of /proc/PID/task/*/NAME, by thread id."""
        texts = {}
        for task in Path(f"/proc/{self.pid}/task").iterdir():
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                texts[int(task.name)] = (task / name).read_text(errors="replace")
        return texts

    def states(self):
        return {text.rsplit(") ", 1)[1][0] for text in self.task_files("stat").values()}

    def settle(self):
        """Waits until every thread sleeps, and none has run since the last look."""
        looks = [None]

        def is_still():
            looks.append(self.task_files("schedstat") if self.states() == {"S"} else None)
            return looks[-1] is not None and looks[-1] == looks[-2]

        wait_until(is_still, "all threads sleep")

    def threads(self):
        threads = named_threads(report("-p", self.pid))
        self.settle()
        return threads

    def gcore(self):
        """Writes a core into the folder, and leaves the program running."""
        core = self.folder / "gcore"
        self.gdb(f"gcore {core}")
        return core

    def die(self, how):
        """Gives the kernel's core of one of the deaths in Deaths.cs."""
        return self.core_after(lambda: self.tell(how))

    def abort(self):
        """Gives the kernel's core of the program as it is."""
        return self.core_after(lambda: self.process.send_signal(signal.SIGABRT))


def running(build, folder=None, env=None, launcher=()):
    """The program with all its threads parked. `folder` is where it runs and leaves its cores."""
    return Parked.started(build, folder, env, launcher)
