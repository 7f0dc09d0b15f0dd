"""`aotsym trace` on a program with the agent, when something stands in its way or biases it."""

import json
import os
import re
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import trace_event
from diagnostics import ALLOCATIONS, CONTENTION, EXCEPTIONS, PATIENCE, runtime, samples, wait_until
from subject import ELEVEN, TYPES, USUAL, on_x64, over, running
from tools import AOTSYM, aotsym, run
from traced import traced

STANDALONE = USUAL[0]
DISCARD = ["--format", "nettrace", "-o", "/dev/null"]


def collect(pid, *options, **more):
    return aotsym("trace", "collect", "-p", pid, "--duration", 0.3, *options, **more)


def refusal(pid):
    said = collect(pid, *DISCARD, code=2).stderr
    assert "AotSymTracing" not in said
    return said


def wall_stacks(pid):
    return collect(pid, "--profile", "wall", "--format", "folded", "-o", "-").stdout


@on_x64
def test_a_missing_socket_is_given_its_true_cause(variant):
    build = traced(variant)
    with running(build, {"TMPDIR": "./missing"}) as subject:
        said = refusal(subject.pid)
    assert "has the tracing agent, but could not make its socket in ./missing: No such" in said
    with running(build, {"DOTNET_EnableDiagnostics": "0"}) as subject:
        assert "runs with DOTNET_EnableDiagnostics=0" in refusal(subject.pid)
    with running(build) as subject:
        path = subject.socket()
        path.unlink()
        assert f"no longer at {path}" in refusal(subject.pid)


def test_a_process_whose_files_are_closed_to_us_is_not_said_to_have_no_socket():
    """One that is not dumpable is closed to all who lack CAP_SYS_PTRACE, like another user's."""
    script = "import ctypes; ctypes.CDLL(None).prctl(4, 0, 0, 0, 0); print(flush=True); input()"
    unprivileged = ["setpriv", "--bounding-set=-sys_ptrace"] * (os.getuid() == 0)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as target:
        target.stdout.readline()
        command = [AOTSYM, "trace", "collect", "-p", target.pid, *DISCARD]
        said = run(*unprivileged, *command, code=2).stderr
        target.kill()
    assert "CAP_SYS_PTRACE" in said and "has no" not in said


@on_x64
def test_any_threads_id_serves_and_the_first_may_have_ended(variant):
    with running(traced(variant)) as subject:
        other = max(map(int, os.listdir(f"/proc/{subject.pid}/task")))
        assert "Traced.Threads.Sleep" in wall_stacks(other)
    with running(traced(variant)) as subject:
        assert subject.tell("leave") == "left"
        wait_until(lambda: subject.status("State") == "Z", "the first thread has ended")
        assert "Traced.Threads.Sleep" in wall_stacks(subject.pid)


def test_the_cores_own_frames_are_named_and_folded_away(tmp_path):
    saved = tmp_path / "t.nettrace"
    with running(traced(STANDALONE)) as subject:
        session = subject.client.start(samples(), runtime(CONTENTION | EXCEPTIONS)).read()
        subject.tell("contend 100")
        subject.tell("throw 5000")
        saved.write_bytes(session.stop())
    convert = ["trace", "convert", saved, "--format", "folded"]
    every, shown = aotsym(*convert, "--plumbing").stdout, aotsym(*convert).stdout
    in_hooks = [line for line in every.splitlines() if "aotsym_switch_stack" in line]
    assert any("Traced.Program.Main" in line for line in in_hooks)
    # The waiter runs hooks too. Each stack leads from the agent's back to its thread's start.
    assert not [
        line for line in in_hooks if not re.search(";__libc_start_main|;start_thread;", line)
    ]
    assert re.search(r";watch_(timed_)?wait;", every)  # a static function
    # The one frame that a method called stays, so that its time has a place.
    assert "aotsym_switch_stack" not in shown and "aotsym_on_throw" not in shown


@over(ELEVEN, quick=ELEVEN)
def test_runtime_async_methods_are_named_and_their_thunks_and_stubs_folded_away(variant, tmp_path):
    saved = tmp_path / "t.nettrace"
    with running(traced(variant)) as subject:
        session = subject.client.start(samples("Clock=cpu"), runtime(ALLOCATIONS)).read()
        subject.tell("await 100")
        saved.write_bytes(session.stop())

    def paths_to(leaf, *options):
        """From the newest frame that is not of Awaits, on."""
        text = aotsym("trace", "convert", saved, "--format", "folded", *options).stdout
        found = re.findall(rf"(\w+);((?:Traced\.Awaits\.[^;]+;)+){leaf}[; ]", text)
        return {f"{caller};{path}".replace("Traced.Awaits.", "") for caller, path in found}

    before, after = "Run;Run;Order;Pack;", "DispatchContinuations;Pack;"
    assert paths_to("Traced.Work.Burn") == {before, after, "DispatchContinuations;Order;"}
    assert paths_to("Traced.Parcel", "--profile", "alloc") == {before, after}
    assert paths_to("Traced.Work.Burn", "--plumbing") == {
        "Run;Run;Order.<task>;Order;Pack;",
        "DispatchContinuations;Pack.<resume>;Pack;",
        "DispatchContinuations;Order.<resume>;Order;",
    }


def test_a_stopped_process_is_said_to_be_so(tmp_path):
    with running(traced(STANDALONE)) as subject:
        subject.process.send_signal(signal.SIGSTOP)
        wait_until(lambda: subject.status("State") == "T", "it has stopped")
        command = [AOTSYM, "trace", "collect", "-p", str(subject.pid), "--duration", "0.1"]
        with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as tool:
            said = tool.stderr.readline()
            subject.process.send_signal(signal.SIGCONT)
            tool.communicate(timeout=PATIENCE)
    assert "is stopped" in said


def test_silence_is_given_its_cause():
    with running(traced(STANDALONE)) as subject:
        said = collect(subject.pid, "--provider", "System.Runtime", *DISCARD, code=None)
        assert re.search("System.Runtime gave no events.*without EventSourceSupport", said.stderr)
        assert "ulimit" not in said.stderr
        resource.prlimit(subject.pid, resource.RLIMIT_SIGPENDING, (0, 0))
        assert "ulimit -i" in collect(subject.pid, *DISCARD, code=None).stderr


def test_a_trace_that_ended_with_its_process_stays_cut_off(tmp_path):
    saved = tmp_path / "t.nettrace"
    script = "(echo spin 300; echo unknown) | $0"  # which it does not catch
    options = ["-o", saved, "--", "sh", "-c", f"ulimit -c 0; {script}", traced(STANDALONE).binary]
    assert "cut off" in aotsym("trace", "collect", *options).stderr
    assert json.loads(aotsym("trace", "report", saved, "--format", "json").stdout)["cutOff"]
    assert "cut off" in aotsym("trace", "report", saved).stdout.splitlines()[0]
    assert trace_event.read_file(saved).weights()["Traced.Work.Heavy"]


@on_x64
def test_allocations_of_a_repeating_loop_have_a_true_interval_or_none(variant, tmp_path):
    saved = tmp_path / "t.nettrace"
    with running(traced(variant)) as subject:
        session = subject.client.start(runtime(ALLOCATIONS)).read()
        truth = dict(zip(TYPES, map(int, subject.tell("cycle 400").split()), strict=True))
        saved.write_bytes(session.stop())
    found = json.loads(aotsym("trace", "report", saved, "--format", "json").stdout)
    alloc, text = found["profiles"]["alloc"], aotsym("trace", "report", saved).stdout
    said = aotsym("trace", "convert", saved, "-o", tmp_path / "p.pb.gz").stderr
    assert alloc["value"] == pytest.approx(sum(truth.values()), rel=0.08)
    rows = [alloc, *alloc["byType"], *alloc["byStack"]]
    if variant.net < 10:
        assert not [row for row in rows if {"low", "high"} & row.keys()]
        assert alloc["bias"] in text and alloc["bias"] in said and "B to " not in text
        return
    assert alloc["bias"] is None and "Biased" not in text and "biased" not in said
    for row in alloc["byType"][: len(TYPES)]:  # the margin is six standard deviations
        assert row["value"] == pytest.approx(
            truth[row["type"]], abs=1.5 * (row["high"] - row["low"])
        )


def test_a_native_frame_has_the_same_name_in_a_trace_and_in_a_stack(tmp_path):
    source, library = Path(__file__).with_name("native_names.cpp"), tmp_path / "libhelper.so"
    run("g++", "-O0", "-shared", "-fPIC", source, "-o", library)
    with running(traced(STANDALONE), {"HELPER": str(library)}) as subject:
        subject.tell("library")
        subject.await_trace(lambda t: "pause" in t.weights("library"), "it is in the library")
        as_folded = ["--profile", "wall", "--plumbing", "--format", "folded", "-o", "-"]
        folded = collect(subject.pid, *as_folded).stdout
        report = json.loads(aotsym("stack", "-p", subject.pid, "--format", "json").stdout)

    stacks = [[frame["name"] for frame in thread["frames"]] for thread in report["threads"]]
    (in_stack,) = (names[::-1] for names in stacks if "helper_wait" in names)
    in_library = ["helper_wait", "shop::Till<int>::wait", "doze", "pause"]
    first = in_stack.index("helper_wait")
    assert in_stack[first : first + 4] == in_library
    # A signal wakes the thread, so the next may find it on its way back.
    line = next(line for line in folded.splitlines() if re.search(r"helper_wait;.*;pause \d", line))
    in_trace = line.rsplit(" ", 1)[0].split(";")[-len(in_stack) :]
    assert in_trace[first : first + 4] == in_library
    # From the thread's entry on. A function without a symbol is shown by its address.
    named = [(a, b) for a, b in zip(in_stack[:first], in_trace, strict=False) if a]
    assert named and all(a == b for a, b in named), named
