"""`aotsym stack` against gdb's `thread apply all bt` on the same core: that of the web
template after it has served requests, and that of a small program after an unhandled exception.
Also gives how long a running process is paused."""

import http.client
import json
import os
import re
import resource
import signal
import statistics
import subprocess
import tempfile
from pathlib import Path

import builds
import templates
from measuring import AOTSYM, Command, Options, Ratio, measure

BAR = 1 / 5


def start(binary: Path, *arguments: str) -> subprocess.Popen[str]:
    process = subprocess.Popen(
        [binary, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        cwd=binary.parent,
        env=os.environ | {"Logging__LogLevel__Microsoft.AspNetCore": "Warning"},
    )
    resource.prlimit(process.pid, resource.RLIMIT_CORE, (resource.RLIM_INFINITY,) * 2)
    return process


def wait_for(process: subprocess.Popen[str], pattern: str) -> re.Match[str]:
    assert process.stdout
    return next(match for line in process.stdout if (match := re.search(pattern, line)))


def print_pause(label: str, pid: int, rounds: int) -> None:
    command: Command = [AOTSYM, "stack", "-p", str(pid), "--format", "json"]
    reports = [json.loads(subprocess.check_output(command)) for _ in range(rounds)]
    pause = statistics.median(report["pausedSeconds"] for report in reports)
    print(f"{label}: {len(reports[-1]['threads'])} threads are paused for {pause * 1000:.1f} ms")


def dump_web(binary: Path, rounds: int) -> None:
    with start(binary, "--urls", "http://127.0.0.1:0") as process:
        try:
            port = int(wait_for(process, r"listening on: http://127.0.0.1:(\d+)")[1])
            connection = http.client.HTTPConnection("127.0.0.1", port)
            for _ in range(200):
                connection.request("GET", "/todos")
                connection.getresponse().read()
            print_pause("web", process.pid, rounds)
        finally:
            process.send_signal(signal.SIGABRT)


def dump_parked(binary: Path, rounds: int) -> None:
    with start(binary) as process:
        wait_for(process, "^ready")
        print_pause("parked", process.pid, rounds)
        process.communicate("unhandled\n")


def ratios(options: Options) -> list[Ratio]:
    rounds = options.rounds
    subjects = [
        ("web", templates.web(), dump_web),
        ("parked", builds.stock(builds.Variant("parked")), dump_parked),
    ]
    found: list[Ratio] = []
    for label, build, dump in subjects:
        with tempfile.TemporaryDirectory() as scratch:
            binary = builds.fixed(build).copy_to(Path(scratch)).binary
            dump(binary, rounds)
            core = next(Path(scratch).glob("core*"))
            gdb: Command = ["gdb", "-nx", "-batch", "-ex", "thread apply all bt", binary, core]
            tool: Command = [AOTSYM, "stack", binary, core]
            ours, theirs = measure({f"{label} aotsym": tool, f"{label} gdb": gdb}, rounds).values()
            found.append((f"{label}: time against gdb", ours.wall / theirs.wall, BAR))
    return found
