#!/usr/bin/python3
"""Measures what the tracing core costs a program that allocates and sorts on two threads, in CPU
time for the same work: while nobody traces, at 100 Hz by CPU time, and at 1 kHz beside .NET 10's
own sampler. Also gives its size, or the error of its allocation samples. Exits with 1 if a bar is
missed."""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

from measuring import Ratio, judge

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests" / "tracing"))

import diagnostics  # type: ignore[import]
import subject  # type: ignore[import]
import trace_event  # type: ignore[import]
import traced  # type: ignore[import]

WORK = 600  # rounds on each thread, which take about a fifth of a second
RATES = {"100 Hz": "Clock=cpu;SampleProfilerIntervalMS=10", "1 kHz": ""}


def cpu_time(program: subject.Subject, rate: str | None) -> int:
    if rate is None:
        return int(program.tell("work", WORK))
    session = program.client.start(diagnostics.samples(RATES[rate])).read()
    nanoseconds = int(program.tell("work", WORK))
    session.stop()
    return nanoseconds


def cost(program: subject.Subject, rate: str | None, base: subject.Subject, rounds: int) -> float:
    """In percent: the median over pairs of runs, which take turns to go first."""
    ratios = []
    for i in range(rounds):
        turns = [(program, rate), (base, None)]
        times = {turn: cpu_time(*turn) for turn in (turns if i % 2 else turns[::-1])}
        ratios.append(times[turns[0]] / times[turns[1]])
    return 100 * (statistics.median(ratios) - 1)


def measure_mode(mode: str, scratch: Path, rounds: int) -> dict[str, float]:
    build = traced.traced(traced.variant(10, mode))
    plain = traced.link(build, mode, scratch / mode, core=False)
    with subject.running(build) as ours, subject.running(plain) as stock:
        figures = {rate: cost(ours, rate, ours, rounds) for rate in RATES}
        figures["idle"] = cost(ours, None, stock, rounds)
        if mode == "feed":
            figures["1 kHz, stock"] = cost(stock, "1 kHz", stock, rounds)
    for name, percent in figures.items():
        print(f"{mode}, {name}: {percent:+.2f}% CPU time")
    sizes, plain_sizes = (traced.sections(b.binary)[0] for b in (build, plain))
    table = sizes[".aotsym.names"]
    figures["code"] = (sizes[".text"] - plain_sizes[".text"]) / 1000
    figures["table"] = 100 * table / (build.binary.stat().st_size - table)
    return figures


def print_allocation_errors(net: int) -> None:
    for order in ("mix", "cycle"):
        with subject.running(traced.traced(traced.variant(net, "standalone"))) as program:
            trace = program.trace([diagnostics.runtime(diagnostics.ALLOCATIONS)], f"{order} 2000")
        found = trace_event.allocated_bytes(trace)
        truth = dict(zip(subject.TYPES, map(int, program.answers[0].split()), strict=True))
        errors = [f"{name} {100 * (found[name] / size - 1):+.1f}%" for name, size in truth.items()]
        total = 100 * (sum(found.values()) / sum(truth.values()) - 1)
        print(f".NET {net}, {order}: total {total:+.1f}%, {', '.join(errors)}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=25)
    parser.add_argument("--allocations", action="store_true", help="measure only their error")
    options = parser.parse_args()
    if options.allocations:
        for net in (8, 9, 10):
            print_allocation_errors(net)
        return 0
    with tempfile.TemporaryDirectory() as scratch:
        modes = {mode: measure_mode(mode, Path(scratch), options.rounds) for mode in traced.MODES}
    peer = modes["feed"]["1 kHz, stock"]
    ratios: list[Ratio] = []
    for mode, figures in modes.items():
        ratios += [
            (f"{mode}: % more CPU time while nobody traces", figures["idle"], 1),
            (f"{mode}: % more CPU time at 100 Hz", figures["100 Hz"], 1),
            (f"{mode}: cost at 1 kHz against the stock sampler", figures["1 kHz"] / peer, 0.5),
            (f"{mode}: KB of code", figures["code"], 100),
            (f"{mode}: the table, in % of the binary", figures["table"], 10),
        ]
    return judge(ratios)


if __name__ == "__main__":
    sys.exit(main())
