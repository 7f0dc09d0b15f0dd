#!/usr/bin/python3
"""Measures `aotsym sourcelink` on the web template, offline. Exits with 1 if a bar is missed.

`show` is held against llvm-dwarfdump listing the same files.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import AOTSYM, Command, Ratio, judge, measure, read_options


def main() -> int:
    programs, rounds = read_options(__doc__)
    ratios: list[Ratio] = []
    for program in programs:
        label = program.label
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            debug, bare = Path(f"{program.repaired(folder)}.dbg"), folder / "bare.dbg"
            commands: dict[str, Command] = {
                f"{label} show": [AOTSYM, "sourcelink", "show", debug],
                f"{label} llvm-dwarfdump": ["llvm-dwarfdump-19", "--show-sources", debug],
            }
            ours, peer = measure(commands, rounds).values()
            sizes = []
            for removed in (".nothing", ".debug.aotsym.*"):
                subprocess.run(["objcopy", "-R", removed, debug, bare], check=True)
                sizes.append(bare.stat().st_size)
        ratios += [
            (f"{label}: time against the peer", ours.wall / peer.wall, 1.0),
            (f"{label}: size against the .dbg without sources", sizes[0] / sizes[1], 1.05),
        ]
    return judge(ratios)


if __name__ == "__main__":
    sys.exit(main())
