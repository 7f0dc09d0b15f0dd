"""The stock tools: dotnet-trace, dotnet-stack, dotnet-counters and dotnet-gcdump."""

import json
import re
import subprocess
import sys

import builds
import pytest
import trace_event
from diagnostics import NOT_SUPPORTED, PATIENCE, Client, Refused, dial, runtime, samples, wait_until
from subject import (
    ELEVEN,
    USUAL,
    X64,
    on_x64_and_the_newest,
    over,
    running,
    uses_runtime_eventpipe,
    with_runtime_server,
)
from tools import ROOT, run, short_folder
from trace_event import TOOLS
from traced import MODES, relinked, traced
from traced import variant as variant_of

sys.path.append(str(ROOT / "tests" / "stack"))
import parked


@on_x64_and_the_newest
def test_dotnet_trace_launches_converts_and_reports(variant, tmp_path):
    path = tmp_path / "launched.nettrace"
    with short_folder() as folder:
        command = ["collect", "--show-child-io", "-o", path, "--", traced(variant).binary]
        run(
            TOOLS / "dotnet-trace",
            *command,
            input="spin 500\nthrow 1\n",
            env={"TMPDIR": str(folder)},
        )
    trace = trace_event.read_file(path)
    assert len(trace.named("Exception/Start")) == 3 and (trace.lost, trace.unnamed()) == (0, [])

    report = run(TOOLS / "dotnet-trace", "report", path, "topN", "-n", "10", "-v").stdout
    assert "traced!Traced.Work.Burn" in report
    run(TOOLS / "dotnet-trace", "convert", path, "--format", "speedscope")
    document = json.loads((tmp_path / "launched.speedscope.json").read_text())
    names = {frame["name"] for frame in document["shared"]["frames"]}
    assert {"traced!Traced.Work.Heavy", "traced!Traced.Threads.Sleep"} <= names
    assert not [name for name in names if "?" in name.split("!")[0]]


@parked.variants
@pytest.mark.parametrize("mode", MODES)
def test_dotnet_stack_gives_the_identical_stacks(variant, mode):
    with short_folder() as folder:
        env = {"TMPDIR": str(folder)}
        with parked.running(relinked(builds.stock(variant), mode), env=env) as program:
            threads = program.threads()
            report = run(TOOLS / "dotnet-stack", "report", "-p", program.pid, env=env).stdout
            client = Client(lambda: dial(next(folder.glob("dotnet-diagnostic-*"))))
            names = trace_event.read(client.start(samples()).read().stop()).thread_names
    misnamed = {name for name, thread in threads.items() if names[thread["id"]] != name}
    assert misnamed <= {"join"}  # which keeps a second Thread in a thread static
    stacks = {
        int(thread, 16): [(name, None) for name in re.findall(r"!(.*)", frames)]
        for thread, frames in re.findall(r"Thread \(0x(\w+)\):\n((?:  .*\n)*)", report)
    }
    parked.assert_identical(threads, stacks, lines=False, inlined=False, tail_calls=False)


@with_runtime_server
def test_dotnet_counters_still_works(variant, tmp_path):
    output = tmp_path / "counters.csv"
    with running(traced(variant)) as subject:
        subject.tell("emit 1")
        command = [
            TOOLS / "dotnet-counters",
            "collect",
            "--counters",
            "Traced,System.Runtime",
            "-o",
            output,
        ]
        command += ["--diagnostic-port", f"{subject.socket()},connect"]
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as tool:
            try:

                def has_counted():
                    assert tool.poll() is None
                    subject.tell("emit 1")
                    text = output.read_text() if output.exists() else ""
                    return "Traced,orders" in text and "System.Runtime," in text

                wait_until(has_counted, "both kinds of counter come")
                subject.finish()
                tool.wait(PATIENCE)
            finally:
                tool.kill()


@over([variant_of(net, "feed") for net in (10, 11)], USUAL + ELEVEN)
def test_dotnet_gcdump_has_type_names(variant, tmp_path):
    with running(traced(variant)) as subject:
        subject.tell("keep 1234")
        subject.tool("dotnet-gcdump", "collect", "-p", subject.pid, "-o", tmp_path / "heap.gcdump")
    report = run(TOOLS / "dotnet-gcdump", "report", tmp_path / "heap.gcdump").stdout
    assert re.search(r"\b1,?234 +Traced\.Kept<string>", report), report[:3000]


@over(
    [v for v in X64 if v.net < 10 or not uses_runtime_eventpipe(v)], [*USUAL, variant_of(8, "feed")]
)
def test_a_heap_snapshot_that_cannot_be_given_is_refused(variant):
    """dotnet-monitor would wait for it without end, once it has seen any collection start."""
    heap_snapshot, everything = 0x1980001, 2**64 - 1
    with running(traced(variant)) as subject:
        with pytest.raises(Refused) as refusal:
            subject.client.start(runtime(heap_snapshot, level=5))
        assert refusal.value.args == (NOT_SUPPORTED,)
        assert subject.trace([runtime(everything, level=5)], "collect 1").named("GC/Start")
