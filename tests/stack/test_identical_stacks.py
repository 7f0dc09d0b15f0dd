"""Threads parked in known places have the same stack in every tool, and from every kind of core."""

import functools
import json
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest
from builds import RUNTIME_ASYNC, Build, Variant, repaired, scratch
from debuggers import PROGRAMS, QEMU_CPU, SYSROOT, marked_line
from stack.parked import (
    NEWEST,
    ODD_NAME,
    PLACES,
    as_compiled,
    assert_identical,
    async_variants,
    createdump_tool,
    managed_frames,
    named_threads,
    report,
    running,
    variants,
)
from tools import aotsym, run

INSIDE = Path(__file__).with_name("all_threads.py")
THREAD_ENTRY = "System.Threading.Thread.ThreadEntryPoint"


@dataclass
class Scene:
    build: Build
    managed_ids: dict
    traces: dict
    live: dict  # the report on the running process
    cores: dict  # by what wrote them

    @property
    def threads(self):
        return named_threads(self.live)


def createdump(parked):
    core = parked.folder / "createdump"
    run(createdump_tool(), "--full", "--name", core, parked.pid)
    return core


@functools.cache
def scene(variant):
    with running(repaired(variant), Path(tempfile.mkdtemp(dir=scratch().name))) as parked:
        live = report("-p", parked.pid)
        parked.settle()
        cores = {"gcore": parked.gcore()}
        parked.settle()
        if variant == NEWEST:
            cores["createdump"] = createdump(parked)
            parked.settle()
        cores["kernel"] = parked.abort()
        return Scene(parked.build, parked.managed_ids, parked.traces, live, cores)


def has_line_before(name, variant):
    """The limit that the manual states: C# writes no line for `lock` on a Lock."""
    return name == "gate" and variant.net > 8


def first_own(exception):
    return next(frame["name"] for frame in exception["frames"] if not frame["plumbing"])


def assert_known_places(build, threads):
    assert threads.keys() == PLACES.keys()
    for name, thread in threads.items():
        own = [
            (frame["name"], Path(frame["file"]).name, frame["line"])
            for frame in thread["frames"]
            if frame["assembly"] == "parked" and frame["line"] and "lambda" not in frame["name"]
        ]
        expected = [
            (f"Parked.{as_compiled(build.variant, method)}", *marked_line(build.project, marker))
            for method, marker in PLACES[name]
        ]
        if has_line_before(name, build.variant):
            method, file, line = expected[-1]
            expected[-1] = method, file, line - 1
        assert own == expected, name
        entry = managed_frames(thread)[-1].name
        assert entry.endswith("StartupCodeMain" if name == "main" else THREAD_ENTRY), name
        assert thread["complete"], name


def assert_known_states(variant, threads, managed_ids):
    assert {name: t["managedId"] for name, t in threads.items()} == {"main": 1} | managed_ids
    assert {name for name, t in threads.items() if t["state"] != "waiting"} == {"main"}
    assert {name for name, t in threads.items() if not t["background"]} == {"main"}
    assert threads["main"]["state"] == "inNativeCode"

    exceptions = {name: t["exception"] for name, t in threads.items() if t["exception"]}
    assert {name: (e["type"], first_own(e)) for name, e in exceptions.items()} == {
        "catch": ("System.InvalidOperationException", "Parked.Places.Throw"),
        "finally": ("System.InvalidOperationException", "Parked.Places.Throw"),
        "filter": ("System.InvalidOperationException", "Parked.Places.Throw"),
        "null": ("System.NullReferenceException", "Parked.Places.BalanceOf"),
        "divide": ("System.DivideByZeroException", "Parked.Places.Share"),
    }
    assert exceptions["finally"]["message"] == "unwinding"

    names = {thread["id"]: name for name, thread in threads.items()}
    waits = {name: t["wait"] for name, t in threads.items() if t["wait"]}
    gate = ("lock", "System.Threading.Lock") if variant.net > 8 else ("monitor", "object")
    assert {name: (w["kind"], w["type"], names[w["owner"]]) for name, w in waits.items()} == {
        "waiter 1": ("monitor", "Parked.Account", "owner"),
        "waiter 2": ("monitor", "Parked.Account", "owner"),
        "gate": (*gate, "owner"),
        "mutex": ("mutex", None, "owner"),
        "join": ("join", "System.Threading.Thread", "plain"),
        "left": ("monitor", "Parked.Account", "right"),
        "right": ("monitor", "Parked.Account", "left"),
    }
    assert {name for name, wait in waits.items() if wait["deadlocked"]} == {"left", "right"}
    assert waits["waiter 1"]["object"] == waits["waiter 2"]["object"]
    assert len({waits[name]["object"] for name in ("waiter 1", "left", "right")}) == 3


@async_variants
def test_threads_are_where_they_were_parked(variant):
    s = scene(variant)
    assert_known_places(s.build, s.threads)
    assert all(thread["complete"] for thread in s.live["threads"])
    assert (s.live["death"], s.live["warnings"]) == (None, [])


@variants
def test_ids_exceptions_and_locks(variant):
    s = scene(variant)
    assert_known_states(variant, s.threads, s.managed_ids)


@variants
def test_a_handler_is_marked_and_dispatch_is_plumbing(variant):
    threads = scene(variant).threads
    for name, kind in [("catch", "handler"), ("finally", "handler"), ("filter", "filter")]:
        frames = threads[name]["frames"]
        handler = next(i for i, frame in enumerate(frames) if frame["kind"] == kind)
        thrower = next(i for i, f in enumerate(frames) if f["name"] == "Parked.Places.Throw")
        assert thrower - handler > 2
        assert all(frame["plumbing"] for frame in frames[handler + 1 : thrower])
    shown = [frame for frame in threads["callback"]["frames"] if not frame["plumbing"]]
    assert "qsort_r" in [frame["name"] for frame in shown if frame["kind"] == "native"]
    assert not [
        f for f in threads["plain"]["frames"] if f["kind"] == "native" and not f["plumbing"]
    ]


@variants
def test_every_kind_of_core_has_the_stacks_of_the_process(variant):
    s = scene(variant)
    for writer, core in s.cores.items():
        document = report(s.build.binary, core)
        threads = named_threads(document)
        for name, live in s.threads.items():
            # The C library's frames differ where a system call is being restarted.
            assert managed_frames(threads[name]) == managed_frames(live), (writer, name)
            assert threads[name] | {"frames": None} == live | {"frames": None}, (writer, name)
        assert document["pid"] == s.live["pid"]
        assert document["warnings"] == []
        assert (document["death"] is not None) == (writer == "kernel")


def test_symbols_repaired_without_the_build_folder_lack_only_what_that_tells():
    s = scene(NEWEST)
    document = report(repaired(NEWEST, inputs=False).binary, s.cores["kernel"])
    assert document["warnings"] == []

    def facts(thread):
        depth = len(managed_frames(thread, inlined=False, tail_calls=False))
        message = thread["exception"] and thread["exception"]["message"]
        wait = thread["wait"] and thread["wait"] | {"type": None}
        return thread["managedId"], depth, message, wait

    threads = named_threads(document)
    assert {n: facts(t) for n, t in threads.items()} == {n: facts(t) for n, t in s.threads.items()}
    for name in ("plain", "catch", "finally"):
        own = [f["line"] for f in s.threads[name]["frames"] if f["assembly"] == "parked"]
        assert own and set(own) <= {f["line"] for f in threads[name]["frames"]}
    assert threads["catch"]["exception"]["type"] == "S_P_CoreLib_System_InvalidOperationException"


def stacks_in_debugger(kind, binary, core):
    if kind.startswith("gdb"):
        options = ["-nx", "-batch", "-iex", "set auto-load off", "-x", INSIDE, binary, core]
    else:
        options = ["-x", "-b", binary, "-c", core, "-o", f"command script import {INSIDE}"]
    printed = re.search(r"^STACKS (.*)", run(PROGRAMS[kind], *options).stdout, re.MULTILINE)
    return {int(id): frames for id, frames in json.loads(printed[1]).items()}


@async_variants
@pytest.mark.parametrize(
    "kind",
    ["gdb", "lldb", *(pytest.param(k, marks=pytest.mark.slow) for k in ("gdb18", "lldb21"))],
)
def test_plain_debuggers_agree(kind, variant):
    s = scene(variant)
    stacks = stacks_in_debugger(kind, s.build.binary, s.cores["kernel"])
    for name, thread in s.threads.items():
        assert list(managed_frames(thread)[-1]) in stacks[thread["id"]], name
    assert_identical(s.threads, stacks, to_entry=False, tail_calls=False)


def test_the_comparison_notices_a_difference():
    threads = scene(NEWEST).threads
    stacks = {thread["id"]: managed_frames(thread) for thread in threads.values()}
    assert_identical(threads, stacks)
    id = threads[ODD_NAME]["id"]
    first, *rest = stacks[id]
    for wrong in [rest, [first._replace(line=1), *rest], [first, first, *rest], stacks[id][:-1]]:
        with pytest.raises(AssertionError):
            assert_identical(threads, stacks | {id: wrong})


def simple_name(name):
    """The method and its class, without what the runtime and aotsym spell differently."""
    name = re.sub(r"<(\w+)>d__\d+", r"\1", name.split("(")[0])
    name = re.sub(r"<>c\w*\.<(\w+)>b__(?:\d+_)?(\d+)", r"\1.lambda_\2", name)
    while (shorter := re.sub(r"<[^<>]*>|`\d+|\[[^\[\]]*\]", "", name)) != name:
        name = shorter
    return name.split(".")[-2:]


@async_variants
def test_the_runtimes_own_trace_is_a_subsequence(variant):
    s = scene(variant)
    for name, trace in s.traces.items():
        assert len(trace) >= 3
        frames = iter(f for f in s.threads[name]["frames"] if f["kind"] != "native")
        for line in trace:
            place = line.removeprefix("at ")
            if offset := re.fullmatch(r"parked!<BaseAddress>\+(0x\w+)", place):
                assert any(frame["offset"] == offset[1] for frame in frames), (name, line)
            else:
                wanted = simple_name(place)
                assert any(simple_name(frame["name"]) == wanted for frame in frames), (name, line)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("net", "properties"), [(8, ()), (9, ()), (10, ()), (11, ()), (11, (RUNTIME_ASYNC,))], ids=str
)
def test_a_core_from_arm64(net, properties, tmp_path):
    build = repaired(Variant("parked", net, arch="arm64", properties=properties))
    launcher = ["qemu-aarch64", *QEMU_CPU.split(), "-L", SYSROOT]
    with running(build, tmp_path, {"DOTNET_GCHeapHardLimit": "4000000"}, launcher) as parked:
        assert "another processor" in aotsym("stack", "-p", parked.pid, code=2).stderr
        core = parked.abort()
    document = report(build.binary, core, "--sysroot", SYSROOT)
    assert_known_places(build, named_threads(document))
    assert_known_states(build.variant, named_threads(document), parked.managed_ids)
