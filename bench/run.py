#!/usr/bin/python3
"""Runs the benchmarks, and prints every ratio with its bar. Exits with 1 if a bar is missed."""

import argparse
import importlib
import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent / "tests"
sys.path += [str(TESTS), str(TESTS / "tracing")]

from measuring import PROGRAMS, Options, Ratio  # noqa: E402

# Each is a module of bench/jobs with a function `ratios`.
USUAL = [
    "fix",
    "verify",
    "publish",
    "record",
    "startup",
    "extension",
    "source",
    "symbolize",
    "stack",
]
USUAL += ["heap", "profiles", "tracing"]
ON_REQUEST = ["soak", "allocations"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    listing = f"by default {', '.join(USUAL)}; on request {', '.join(ON_REQUEST)}"
    parser.add_argument("jobs", nargs="*", metavar="JOB", default=USUAL, help=listing)
    parser.add_argument("--programs", nargs="+", choices=PROGRAMS, default=list(PROGRAMS))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=int, default=600, help="of the soak")
    given = parser.parse_args()
    for job in set(given.jobs) - {*USUAL, *ON_REQUEST}:
        parser.error(f"there is no job {job!r}")

    options = Options(given.programs, given.rounds, given.seconds)
    ratios: list[Ratio] = []
    for job in given.jobs:
        print(f"\n== {job}", flush=True)
        found = importlib.import_module(f"jobs.{job}").ratios(options)
        ratios += [(f"{job}, {name}", value, bar) for name, value, bar in found]
    print()
    for name, value, bar in ratios:
        print(f"{name:68} {value:7.3f}  {'within' if value <= bar else 'ABOVE'} {bar:.3g}")
    return any(value > bar for _, value, bar in ratios)


if __name__ == "__main__":
    sys.exit(main())
