#!/usr/bin/python3
"""Measures the processor time of `aotsym verify` against `llvm-dwarfdump --verify`, and how it
grows with the program. Exits with 1 if a bar is missed."""

import sys
import tempfile
from pathlib import Path

from measuring import AOTSYM, Command, Program, Ratio, judge, measure, read_options

PEER = "llvm-dwarfdump-19"


def verifications(program: Program, folder: Path) -> dict[str, Command]:
    return {
        f"{program.label} {state}{depth}": [AOTSYM, "verify", binary, *depth.split()]
        for state, binary in (("stock", program.binary), ("repaired", program.repaired(folder)))
        for depth in ("", " --deep")
    }


def main() -> int:
    programs, rounds = read_options(__doc__)
    web, *larger = programs
    with tempfile.TemporaryDirectory() as scratch:
        commands: dict[str, Command] = {PEER: [PEER, "--verify", web.debug]}
        for program in programs:
            commands |= verifications(program, Path(scratch, program.label))
        costs = measure(commands, rounds, codes=(0, 1))

    peer = costs[PEER]
    ratios: list[Ratio] = [
        ("time against the peer", costs["web stock"].cpu / peer.cpu, 1.0),
        ("memory against the peer", costs["web stock"].megabytes / peer.megabytes, 1.0),
        ("--deep time against the peer", costs["web stock --deep"].cpu / peer.cpu, 2.0),
    ]
    for large in larger:
        for kind in ("stock", "stock --deep", "repaired", "repaired --deep"):
            slowdown = costs[f"large {kind}"].cpu / costs[f"web {kind}"].cpu
            growth = large.size / web.size
            ratios.append((f"time per byte, large against web, {kind}", slowdown / growth, 1.5))
    return judge(ratios)


if __name__ == "__main__":
    sys.exit(main())
