#!/usr/bin/python3
"""Measures `aotsym fix` against llvm-dwarfutil. Exits with 1 if a bar is missed."""

import sys
import tempfile
from pathlib import Path

from measuring import Command, Ratio, judge, measure, read_options


def main() -> int:
    programs, rounds = read_options(__doc__)
    ratios: list[Ratio] = []
    for program in programs:
        label = program.label
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            commands: dict[str, Command] = {
                f"{label} fix": program.fix(folder),
                f"{label} llvm-dwarfutil": ["llvm-dwarfutil-19", program.debug, folder / "peer"],
            }
            ours, peer = measure(commands, rounds).values()
            growth = (folder / program.debug.name).stat().st_size / program.debug.stat().st_size
        ratios += [
            (f"{label}: time against the peer", ours.wall / peer.wall, 1.0),
            (f"{label}: memory against the peer", ours.megabytes / peer.megabytes, 1.0),
            (f"{label}: size against the stock .dbg", growth, 1.4),
        ]
    return judge(ratios)


if __name__ == "__main__":
    sys.exit(main())
