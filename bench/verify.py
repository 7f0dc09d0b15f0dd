#!/usr/bin/python3
"""Measures `aotsym verify` against `llvm-dwarfdump --verify`, and how it grows with the program.

Times are processor time, the median of runs that take turns. Exits with 1 if a bar is missed.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from templates import web
from tools import AOTSYM

PEER = "llvm-dwarfdump-19"
Command = list[str | Path]


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def cost_of_one_run(command: Command) -> Cost:
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1):
        sys.exit(f"{command} exited with {process.returncode}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def measure(commands: dict[str, Command], rounds: int) -> dict[str, Cost]:
    runs = [{name: cost_of_one_run(c) for name, c in commands.items()} for _ in range(rounds)]
    costs = {
        name: Cost(
            statistics.median(run[name].seconds for run in runs),
            statistics.median(run[name].megabytes for run in runs),
        )
        for name in commands
    }
    for name, cost in costs.items():
        print(f"{name:32} {cost.seconds:6.2f} s {cost.megabytes:6.0f} MiB")
    return costs


def verifications(label: str, stock: Path, rsp: Path | None, folder: Path) -> dict[str, Command]:
    inputs: Command = ["--rsp", rsp] if rsp else []
    subprocess.run([AOTSYM, "fix", stock, *inputs, "-o", folder], check=True, capture_output=True)
    return {
        f"{label} {state}{depth}": [AOTSYM, "verify", program, *depth.split()]
        for state, program in (("stock", stock), ("repaired", folder / stock.name))
        for depth in ("", " --deep")
    }


def size_of(program: Path) -> int:
    return program.stat().st_size + Path(f"{program}.dbg").stat().st_size


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", type=Path, help="a much larger program, with its stock .dbg")
    parser.add_argument("--large-rsp", type=Path, help="the compiler's response file for it")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()

    small = web()
    with tempfile.TemporaryDirectory() as scratch:
        commands: dict[str, Command] = {PEER: [PEER, "--verify", small.debug]}
        commands |= verifications("web", small.binary, small.rsp, Path(scratch, "web"))
        if options.large:
            folder = Path(scratch, "large")
            commands |= verifications("large", options.large, options.large_rsp, folder)
        costs = measure(commands, options.rounds)

    peer = costs[PEER]
    ratios = [
        ("time against the peer", costs["web stock"].seconds / peer.seconds, 1.0),
        ("memory against the peer", costs["web stock"].megabytes / peer.megabytes, 1.0),
        ("--deep time against the peer", costs["web stock --deep"].seconds / peer.seconds, 2.0),
    ]
    if options.large:
        growth = size_of(options.large) / size_of(small.binary)
        for kind in ("stock", "stock --deep", "repaired", "repaired --deep"):
            slowdown = costs[f"large {kind}"].seconds / costs[f"web {kind}"].seconds
            ratios.append((f"time per byte, large against web, {kind}", slowdown / growth, 1.5))
    print()
    for name, ratio, bar in ratios:
        print(f"{name:52} {ratio:5.2f}  {'within' if ratio <= bar else 'ABOVE'} {bar}")
    return any(ratio > bar for _, ratio, bar in ratios)


if __name__ == "__main__":
    sys.exit(main())
