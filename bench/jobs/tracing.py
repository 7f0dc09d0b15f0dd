"""What the tracing agent costs a program that allocates and sorts on two threads, in CPU
time for the same work: while nobody traces, at 100 Hz by CPU time, and at 1 kHz beside .NET 10's
own sampler. Also its size.

A machine's speed drifts by more than the bars allow. So where the cost is small, the two programs
of a comparison work at the same time on one processor. At 1 kHz they take turns on all, since the
stock sampler would wait for threads that are not running."""

import math
import os
import re
import statistics
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import diagnostics
import subject
import traced
from builds import Build
from measuring import Options, Ratio
from tools import run

PAIRS = 8  # of fresh processes, for each round that is asked for
WORK = 1500  # rounds on each thread, which take about a quarter of a second
AT_100_HZ, AT_1_KHZ = "Clock=cpu;SampleProfilerIntervalMS=10", ""
HEAP = {"DOTNET_GCgen0size": "1000000", "DOTNET_gcConcurrent": "0"}
Cost = tuple[float, float]  # in percent, and the half-width of its 95% interval


def work_together(programs: list[subject.Subject], rounds: int) -> list[int]:
    for program in programs:
        print("work", rounds, file=program.process.stdin, flush=True)
    return [int(program.line()) for program in programs]


def log_ratio(build: Build, base: Build, rate: str | None, processors: set[int]) -> float:
    """Of two fresh processes, since each has a speed of its own."""
    with subject.running(build, HEAP) as first, subject.running(base, HEAP) as second:
        programs = [first, second]
        session = rate is not None and first.client.start(diagnostics.samples(rate)).read()
        for program in programs:
            for thread in os.listdir(f"/proc/{program.pid}/task"):
                os.sched_setaffinity(int(thread), processors)
        groups = [programs] if len(processors) == 1 else [[first], [second]]
        for rounds in (WORK // 3, WORK):  # the first also has the session's one-time costs
            times = [time for group in groups for time in work_together(group, rounds)]
        if session:
            session.stop()
    return math.log(times[0] / times[1])


def cost(build: Build, base: Build, rate: str | None, rounds: int) -> Cost:
    processors = os.sched_getaffinity(0)
    places = [processors] if rate == AT_1_KHZ else [{one} for one in sorted(processors)[:2]]

    def measure(place: set[int]) -> list[float]:
        return [log_ratio(build, base, rate, place) for _ in range(rounds // len(places))]

    with ThreadPoolExecutor() as pool:
        logs = [log for part in pool.map(measure, places) for log in part]
    error = 2 * statistics.stdev(logs) / math.sqrt(len(logs))
    return 100 * math.expm1(statistics.mean(logs)), 100 * error


def address_of_stubs(build: Build) -> int:
    """The runtime's hottest native code, which managed code follows."""
    listing = run("nm", build.debug).stdout
    # .NET 11 has one such stub, and earlier releases one for each size of cache.
    (address,) = re.findall(r"^(\w+) \w RhpInterfaceDispatch1?$", listing, re.MULTILINE)
    return int(address, 16)


def link_alike(build: Build, plain: Build, mode: str, folder: Path) -> Build:
    """Without the agent, but with as much padding. Moving a stub by 16 bytes can cost 2%."""
    size = address_of_stubs(build) - address_of_stubs(plain)
    padding = folder / f"{mode}-padding.o"
    run("as", "--noexecstack", "-o", padding, input=f'.section .text.pad,"axR"\n.skip {size}\n')
    archives = [padding, *traced.runtime_archives(build, mode)]
    return traced.link(build, mode, folder / f"{mode}-padded", archives, agent=False)


def measure_mode(mode: str, scratch: Path, rounds: int) -> dict[str, float]:
    published = traced.traced(traced.variant(10, mode))
    build = traced.relinked(published, mode)
    plain = traced.link(build, mode, scratch / mode, agent=False)
    costs = {
        "idle": cost(build, link_alike(build, plain, mode, scratch), None, rounds),
        "100 Hz": cost(build, build, AT_100_HZ, rounds),
        "1 kHz": cost(build, build, AT_1_KHZ, rounds // 4),
    }
    if mode == "feed":
        costs["1 kHz, stock"] = cost(plain, plain, AT_1_KHZ, rounds // 4)
    for name, (percent, error) in costs.items():
        print(f"{mode}, {name}: {percent:+.2f}% CPU time, within {error:.2f}")
    figures = {name: percent for name, (percent, _) in costs.items()}
    sizes, plain_sizes = (traced.sections(b.binary)[0] for b in (published, plain))
    table = sizes[".aotsym.names"]
    figures["code"] = (sizes[".text"] - plain_sizes[".text"]) / 1000
    figures["table"] = 100 * table / (published.binary.stat().st_size - table)
    return figures


def ratios(options: Options) -> list[Ratio]:
    with tempfile.TemporaryDirectory() as scratch:
        modes = {
            mode: measure_mode(mode, Path(scratch), PAIRS * options.rounds) for mode in traced.MODES
        }
    peer = modes["feed"]["1 kHz, stock"]
    found: list[Ratio] = []
    for mode, figures in modes.items():
        found += [
            (f"{mode}: % more CPU time while nobody traces", figures["idle"], 1),
            (f"{mode}: % more CPU time at 100 Hz", figures["100 Hz"], 1),
            (f"{mode}: cost at 1 kHz against the stock sampler", figures["1 kHz"] / peer, 0.5),
            (f"{mode}: KB of code", figures["code"], 100),
            (f"{mode}: the table, in % of the binary", figures["table"], 10),
        ]
    return found
