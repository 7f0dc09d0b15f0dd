"""Traces eight programs side by side at 1 kHz on both clocks, with every kind of event: seven under
a load that allocates, throws, collects, and starts threads and processes, and the web template
under wrk. None may be harmed, grow, or have many of its stacks cut."""

import contextlib
import json
import re
import subprocess
import time

import diagnostics
import subject
import templates
import trace_event
import traced
from measuring import AOTSYM, Options, Ratio

LOADS = [(8, "feed", "0"), (9, "feed", "1"), (10, "feed", "0")]  # runtime, mode, server GC
LOADS += [(8, "standalone", "1"), (10, "standalone", "0")]
LOADS += [(11, "feed", "0"), (11, "standalone", "1")]
EVENTS = diagnostics.GC | diagnostics.CONTENTION | diagnostics.EXCEPTIONS | diagnostics.ALLOCATIONS
SAMPLES = diagnostics.samples("Clock=both")
# A small nursery, so that the collector's own appetite does not hide a leak.
SMALL_HEAP = {"DOTNET_GCgen0size": "400000"}
Reporter = subprocess.Popen[bytes]


def start_web(stack: contextlib.ExitStack) -> tuple[subject.Subject, str]:
    build = traced.relinked(templates.web(), "feed")
    arguments = ["--urls", "http://127.0.0.1:0", "--Logging:LogLevel:Microsoft.AspNetCore=None"]
    web = stack.enter_context(subject.launched(build, SMALL_HEAP, arguments))
    while not (url := re.search(r"http://127\.0\.0\.1:[1-9]\d*", web.line())):
        pass
    return web, url[0]


def start_report(stack: contextlib.ExitStack, session: diagnostics.Session) -> Reporter:
    """Sums the trace up as it comes, so that none of it is kept."""
    command = [str(AOTSYM), "trace", "report", "-", "--format", "json", "--top", "10000"]
    tool = stack.enter_context(
        subprocess.Popen([*command, "--plumbing"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    )
    stack.callback(tool.kill)
    assert tool.stdin
    session.take = tool.stdin.write  # type: ignore[assignment]
    session.read()
    return tool


def cut_percent(name: str, tool: Reporter) -> float:
    """Of the CPU time. Also prints how much was really sampled."""
    report = json.loads(tool.communicate()[0])
    profiles, cpu = report["profiles"], report["profiles"]["cpu"]
    counts = ", ".join(f"{found['samples']} {kind}" for kind, found in profiles.items())
    print(f"{name}: {cpu['value'] / 1e9:.0f} s of CPU time; samples: {counts}")
    print(f"{name}: {report['gc']['pauses']} GC pauses, {report['lost']} events lost")
    cut = sum(row["total"] for row in cpu["byTotal"] if row["name"] == trace_event.CUT)
    return float(100 * cut / cpu["value"])


def growth(kilobytes: list[int]) -> float:
    """In MB, from the second quarter of the run to the last. The least of each, since the
    collector takes and returns its nursery."""
    quarter = len(kilobytes) // 4
    early, late = kilobytes[quarter : 2 * quarter], kilobytes[-quarter:]
    return (min(late) - min(early)) / 1024


def ratios(options: Options) -> list[Ratio]:
    seconds = options.seconds
    with contextlib.ExitStack() as stack:
        loaded = {}
        for net, mode, server in LOADS:
            build = traced.traced(traced.variant(net, mode))
            starting = subject.running(build, SMALL_HEAP | {"DOTNET_gcServer": server})
            gc = "server" if server == "1" else "workstation"
            loaded[f".NET {net} {mode} {gc}"] = stack.enter_context(starting)
        web, url = start_web(stack)
        programs = loaded | {"web": web}
        providers = SAMPLES, diagnostics.runtime(EVENTS)
        sessions = {name: program.client.start(*providers) for name, program in programs.items()}
        reports = {name: start_report(stack, session) for name, session in sessions.items()}
        for program in loaded.values():
            program.tell("load")
        command = ["wrk", "-t1", "-c16", "--timeout", "60s", f"-d{seconds}s", f"{url}/todos/1"]
        wrk = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        stack.callback(wrk.kill)

        memory: dict[str, list[int]] = {name: [] for name in programs}
        while wrk.poll() is None or len(memory["web"]) < 4:
            for name, program in programs.items():
                memory[name].append(int(program.status("RssAnon")))
            time.sleep(1)

        report = wrk.communicate()[0]
        print(report)
        failures = re.findall(r"\d+", "".join(re.findall("(?:errors|responses):(.*)", report)))
        found: list[Ratio] = [("web: failed requests", sum(map(int, failures)) + wrk.returncode, 0)]
        for name, program in loaded.items():
            print(f"{name}: {program.tell('rest')} rounds of the load")
        for name, session in sessions.items():
            assert session.reader.is_alive(), f"{name}: the trace ended early"
            session.stop()
            print(f"{name}: {session.size / 1e6:.0f} MB traced, {memory[name][-1] // 1024} MB used")
            found.append((f"{name}: MB of growth", growth(memory[name]), 2))
            found.append((f"{name}: % of stacks cut", cut_percent(name, reports[name]), 0.5))
    return found
