#!/usr/bin/python3
"""Traces five programs side by side at 1 kHz on both clocks, with every kind of event: four under a
load that allocates, throws, collects, and starts threads and processes, and the web template under
wrk. Exits with 1 if one is harmed, its memory grows, or too many of its stacks are cut."""

import argparse
import contextlib
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

from measuring import Ratio, judge

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests" / "tracing"))

import diagnostics  # type: ignore[import]
import subject  # type: ignore[import]
import templates
import trace_event  # type: ignore[import]
import traced  # type: ignore[import]

LOADS = [(10, "feed", "0"), (9, "feed", "1"), (8, "standalone", "1"), (10, "standalone", "0")]
EVENTS = diagnostics.GC | diagnostics.CONTENTION | diagnostics.EXCEPTIONS | diagnostics.ALLOCATIONS
SAMPLES = diagnostics.samples("Clock=both")
# A small nursery, so that the collector's own appetite does not hide a leak.
SMALL_HEAP = {"DOTNET_GCgen0size": "400000"}


def start_web(stack: contextlib.ExitStack) -> tuple[subject.Subject, str]:
    build = traced.relinked(templates.web(), "feed")
    arguments = ["--urls", "http://127.0.0.1:0", "--Logging:LogLevel:Microsoft.AspNetCore=None"]
    web = stack.enter_context(subject.launched(build, SMALL_HEAP, arguments))
    while not (url := re.search(r"http://127\.0\.0\.1:[1-9]\d*", web.line())):
        pass
    return web, url[0]


def cut_percent(program: subject.Subject, name: str) -> float:
    """Of running threads, in a second trace beside the long one."""
    session = program.client.start(SAMPLES).read()
    time.sleep(5)
    trace = trace_event.read(session.stop())
    stacks = [s.frames for s in trace.samples() if s.state == trace_event.RUNNING]
    cut: int = sum(frames[-1] == trace_event.CUT for frames in stacks)
    print(f"{name}: {cut} of {len(stacks)} stacks cut, {len(trace.unnamed())} not all named")
    return 100 * cut / len(stacks)


def growth(kilobytes: list[int]) -> float:
    """In MB, from the second quarter of the run to the last."""
    quarter = len(kilobytes) // 4
    early, late = kilobytes[quarter : 2 * quarter], kilobytes[-quarter:]
    return (statistics.median(late) - statistics.median(early)) / 1024


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=600)
    seconds = parser.parse_args().seconds
    with contextlib.ExitStack() as stack:
        loaded = {}
        for net, mode, server in LOADS:
            build = traced.traced(traced.variant(net, mode))
            program = subject.running(build, SMALL_HEAP | {"DOTNET_gcServer": server})
            gc = "server" if server == "1" else "workstation"
            loaded[f".NET {net} {mode} {gc}"] = stack.enter_context(program)
        web, url = start_web(stack)
        programs = loaded | {"web": web}
        sessions = {}
        for name, program in programs.items():
            sessions[name] = program.client.start(SAMPLES, diagnostics.runtime(EVENTS))
            sessions[name].keeps = False
            sessions[name].read()
        for program in loaded.values():
            program.tell("load")
        command = ["wrk", "-t1", "-c16", "--timeout", "60s", f"-d{seconds}s", f"{url}/todos/1"]
        wrk = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        stack.callback(wrk.kill)

        ratios: list[Ratio] = [
            (f"{name}: % of stacks cut", cut_percent(program, name), 0.5)
            for name, program in programs.items()
        ]
        memory: dict[str, list[int]] = {name: [] for name in programs}
        while wrk.poll() is None or len(memory["web"]) < 4:
            for name, program in programs.items():
                memory[name].append(int(program.status("RssAnon")))
            time.sleep(1)

        report = wrk.communicate()[0]
        print(report)
        failures = re.findall(r"\d+", "".join(re.findall("(?:errors|responses):(.*)", report)))
        ratios.append(("web: failed requests", sum(map(int, failures)) + wrk.returncode, 0))
        for name, program in loaded.items():
            print(f"{name}: {program.tell('rest')} rounds of the load")
        for name, session in sessions.items():
            assert session.reader.is_alive(), f"{name}: the trace ended early"
            session.stop()
            print(f"{name}: {session.size / 1e6:.0f} MB traced, {memory[name][-1] // 1024} MB used")
            ratios.append((f"{name}: MB of growth", growth(memory[name]), 4))
    return judge(ratios)


if __name__ == "__main__":
    sys.exit(main())
