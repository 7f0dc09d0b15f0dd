"""Samples by the wall clock and by CPU time, as TraceEvent reads them."""

import os
import re
import time
from pathlib import Path

import pytest
import trace_event
from diagnostics import collect_message, samples
from subject import everywhere, on_x64, running, uses_runtime_eventpipe
from tools import run
from trace_event import CPU, CUT, IDLE, RUNNING, TOO_DEEP, WAITING, WALL
from traced import traced

SLEEPER = "a sleeper with a long name"
MILLISECOND = 1_000_000


def own(frames):
    return [frame.removeprefix("Traced.") for frame in frames if frame.startswith("Traced.")]


def thread_id(subject, name):
    trace = subject.await_trace(lambda t: name in t.thread_names.values(), f"{name} is there")
    return next(thread for thread, found in trace.thread_names.items() if found == name)


@pytest.fixture
def helper(variant, tmp_path):
    compiler = "aarch64-linux-gnu-gcc" if variant.arch == "arm64" else "gcc"
    source, library = Path(__file__).with_name("helper.c"), tmp_path / "libhelper.so"
    run(compiler, "-O1", "-shared", "-fPIC", "-D_GNU_SOURCE", source, "-o", library)
    return library


@everywhere
def test_the_shortest_trace_has_every_thread_twice_and_says_what_it_is(variant):
    build = traced(variant)
    with running(build) as subject:
        subject.await_rest()
        trace = subject.trace([samples()])
    sleeping = trace.samples(SLEEPER)
    assert len(sleeping) >= 2
    assert own(sleeping[-1].frames) == ["Threads.Sleep"]
    assert "system.private.corelib" in sleeping[-1].modules
    assert not [name for name in trace.thread_names.values() if re.search("aotsym|EventPipe", name)]
    assert (trace.lost, trace.unnamed()) == (0, [])

    (session,) = trace.named("Session")
    flags = 1 * (variant.net < 10) + 2 * (not uses_runtime_eventpipe(variant))
    intervals = {"CpuIntervalNs": 0, "WallIntervalNs": MILLISECOND}
    assert session.fields == {"Version": 1, **intervals, "Flags": flags}
    program = trace.named("Image")[0].fields
    assert (program["Flags"], program["Path"]) == (3, str(subject.folder / "traced"))
    assert f"Build ID: {program['BuildId']}\n" in run("readelf", "-n", build.binary).stdout
    flags = {
        e.fields["ModuleILPath"]: e.fields["ModuleFlags"] for e in trace.named("Loader/ModuleLoad")
    }
    assert [path for path, bits in flags.items() if bits & 0x10000] == ["traced.dll"]


@everywhere
def test_the_wall_clock_tells_running_from_waiting(variant):
    with running(traced(variant)) as subject:
        subject.await_rest()
        before = time.monotonic_ns()
        session = subject.client.start(samples("SampleProfilerIntervalMS=2")).read()
        started = time.monotonic_ns()
        subject.tell("spin 300")
        least = time.monotonic_ns() - started
        session.await_samples()  # the time since the sampler's last round is in no sample
        stream = session.stop()
        most = time.monotonic_ns() - before
    trace = trace_event.read(stream)
    burning = [s for s in trace.samples() if s.frames[0].startswith("Traced.Work.Burn")]
    assert burning and {(s.state, s.clock) for s in burning} == {(RUNNING, WALL)}
    sleeping = trace.samples(SLEEPER)
    assert sleeping[-1].state == WAITING
    assert {s.weight % (2 * MILLISECOND) for s in sleeping} == {0}
    assert 0.95 * least <= sum(s.weight for s in sleeping) <= most + 2 * MILLISECOND


@everywhere
def test_cpu_samples_add_up_to_the_cpu_time(variant):
    with running(traced(variant)) as subject:
        subject.await_rest()
        trace = subject.trace([samples("Clock=cpu;SampleProfilerIntervalMS=1")], "spin 800")
    weights = trace.weights()
    assert weights["Traced.Work.Heavy"] == pytest.approx(600 * MILLISECOND, rel=0.2)
    assert weights["Traced.Work.Light"] == pytest.approx(200 * MILLISECOND, rel=0.4)
    assert {s.clock for s in trace.samples()} == {CPU}
    assert not trace.samples(SLEEPER)
    assert {s.weight for s in trace.samples() if s.frames == [IDLE]} == {0}


@on_x64
def test_each_client_has_its_own_clock_and_rate(variant):
    wanted = ["Clock=cpu;SampleProfilerIntervalMS=5", "Clock=cpu;SampleProfilerIntervalMS=40"]
    wanted += ["SampleProfilerIntervalMS=2.5", "Clock=both;SampleProfilerIntervalMS=20"]
    with running(traced(variant)) as subject:
        sessions = [subject.client.start(samples(arguments)).read() for arguments in wanted]
        subject.tell("spin 600")
        traces = [trace_event.read(session.stop()) for session in sessions]
    for trace, clocks, interval in zip(
        traces, [{CPU}, {CPU}, {WALL}, {CPU, WALL}], [5, 40, 2.5, 20], strict=True
    ):
        assert {s.clock for s in trace.samples()} == clocks
        assert {s.weight % (interval * MILLISECOND) for s in trace.samples()} == {0}
        assert not trace.unnamed()
        if CPU in clocks:
            total = sum(s.weight for s in trace.samples() if s.clock == CPU)
            assert total == pytest.approx(600 * MILLISECOND, rel=0.2)


@on_x64
def test_a_waiting_thread_is_not_signalled_again(variant, helper):
    with running(traced(variant), {"HELPER": str(helper)}) as subject:
        subject.tell("foreign")
        subject.await_rest()
        threads = [thread_id(subject, name) for name in (SLEEPER, "foreign")]
        session = subject.client.start(samples()).read()
        before = sum(map(subject.wakings, threads))
        subject.tell("spin 200")
        wakings = sum(map(subject.wakings, threads)) - before
        trace = trace_event.read(session.stop())
    # One that is slow to get back into its wait is asked once more.
    assert wakings < 10 and len(trace.samples("foreign")) > 10
    assert trace.weights("foreign")["run_foreign"] >= 100 * MILLISECOND


@on_x64
def test_a_thread_that_slips_from_one_wait_to_another_is_followed(variant):
    def waits_in(place):
        return lambda trace: any(
            s.state == WAITING and own(s.frames)[:2] == ["Threads.Pause", place]
            for s in trace.samples("mover")
        )

    with running(traced(variant)) as subject:
        session = subject.client.start(samples()).read()
        for place in ["Threads.Left", "Threads.Right"] * 2:
            subject.tell("move")
            subject.await_trace(waits_in(place), f"it is seen in {place}")
        session.stop()


@on_x64
def test_a_sample_that_is_pending_at_exec_does_not_end_the_new_program(variant, helper):
    with running(traced(variant), {"HELPER": str(helper), "MISCHIEF": "exec"}) as subject:
        subject.tell("foreign")
        with subject.client.connect() as connection:  # the reply may never come
            connection.sendall(collect_message([samples()]))
            assert subject.line() == "survived"


@on_x64
@pytest.mark.parametrize("mischief", ["chain", "swallow"])
def test_another_profiler_may_take_the_signal_during_a_trace(variant, helper, mischief):
    with running(traced(variant), {"HELPER": str(helper), "MISCHIEF": mischief}) as subject:
        session = subject.client.start(samples("Clock=both")).read()
        subject.tell("foreign")
        subject.await_trace(lambda trace: "pause" in trace.weights("foreign"), "it is seen again")
        subject.tell("spin 200")
        trace = trace_event.read(session.stop())
    assert {s.clock for s in trace.samples() if "Traced.Work.Heavy" in s.frames} == {CPU, WALL}


@on_x64
@pytest.mark.parametrize("mischief", ["small signal stack", "full stack"])
def test_a_librarys_thread_needs_room_only_for_the_kernels_frame(variant, helper, mischief):
    with running(traced(variant), {"HELPER": str(helper), "MISCHIEF": mischief}) as subject:
        subject.tell("foreign")
        trace = subject.await_trace(lambda t: "pause" in t.weights("foreign"), "it is sampled")
    assert "run_foreign" in trace.samples("foreign")[-1].frames


@on_x64
def test_the_cpu_time_of_a_thread_that_blocks_the_signal_counts_once(variant, helper):
    with running(traced(variant), {"HELPER": str(helper), "MISCHIEF": "deaf"}) as subject:
        session = subject.client.start(samples("Clock=cpu")).read()
        assert {subject.tell("foreign"), subject.line()} == {"started", "worked"}
        trace = trace_event.read(session.stop())
    total = sum(s.weight for s in trace.samples("foreign"))
    assert total == pytest.approx(1200 * MILLISECOND, rel=0.1)
    assert trace.weights("foreign")[CUT] > total / 3


@everywhere
def test_odd_threads(variant, helper):
    with running(traced(variant), {"HELPER": str(helper)}) as subject:
        session = subject.client.start(samples("SampleProfilerIntervalMS=10")).read()
        for command in ("deep 400", "library", "masked", "rename"):
            subject.tell(command)
        subject.tell("spin 200")

        def has_settled(trace):
            is_in_library = "pause" in trace.weights("library")
            return is_in_library and trace.thread_names[subject.pid] == "renamed é"

        subject.await_trace(has_settled, "the threads are in place")
        session.await_samples()
        trace = trace_event.read(session.stop())

    deep = trace.samples("deep")[-1].frames
    assert (len(deep), deep[-1]) == (100 if uses_runtime_eventpipe(variant) else 256, TOO_DEEP)
    assert deep[-2].startswith("Traced.Threads.Descend")
    library = trace.last_wait("library")
    frames = list(zip(library.modules, library.frames, strict=True))
    assert frames[:3] == [
        ("libc.so.6", "pause"),
        ("libhelper.so", "wait_for_ever"),
        ("libhelper.so", "helper_wait"),
    ]
    assert own(library.frames)[0] == "Threads.WaitInLibrary"
    assert trace.thread_names[subject.pid] == "renamed é"
    assert trace.samples("masked")[-1].frames == [CUT]


@on_x64
def test_a_library_whose_file_was_replaced_is_still_unwound(variant, helper):
    with running(traced(variant), {"HELPER": str(helper)}) as subject:
        subject.tell("library")
        helper.with_name("newer").write_bytes(Path("/bin/true").read_bytes())
        os.rename(helper.with_name("newer"), helper)
        subject.await_rest()
        sample = subject.trace([samples()]).last_wait("library")
    assert [module for module in sample.modules if module == "libhelper.so"] == ["libhelper.so"] * 2
    assert all(re.fullmatch("0x[0-9a-f]+", frame) for frame in sample.frames[1:3])
    assert own(sample.frames)[0] == "Threads.WaitInLibrary"


@everywhere
@pytest.mark.parametrize("server", "01")
def test_stacks_reach_their_entry_under_load(variant, server):
    with running(traced(variant), {"DOTNET_gcServer": server}) as subject:
        trace = subject.trace([samples("Clock=both")], "load", "spin 500", "rest")
    running_stacks = [s.frames for s in trace.samples() if s.state == RUNNING]
    cut = [frames for frames in running_stacks if frames[-1] == CUT]
    assert len(running_stacks) > 200 and len(cut) <= 0.005 * len(running_stacks), cut[:3]
    unnamed = {frame for frames in trace.unnamed() for frame in frames if frame[0] == "?"}
    assert trace.lost == 0
    assert len(unnamed) <= 2 * (variant.arch == "arm64")  # qemu's signal return is in no file
    for frames in running_stacks:
        if "Traced.Faults.Refuse" in frames and frames[-1] != CUT:
            assert own(frames[frames.index("Traced.Faults.Refuse") :])[1:3] == [
                "Faults.Throw",
                "Load.Fail",
            ]
