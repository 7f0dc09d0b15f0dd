#!/usr/bin/python3
"""Measures gdb and lldb from their start to a backtrace at a line breakpoint in Main, with repaired
symbols against stock ones. Exits with 1 if a bar is missed."""

import sys
import tempfile
from pathlib import Path

from measuring import Command, Ratio, judge, measure, read_options

BARS = {"gdb": 1 / 1.5, "lldb": 1.0}
LINES = {"web": 6, "large": 2}  # in Program.cs


def session(debugger: str, binary: Path, line: int) -> Command:
    start, option = (
        (["gdb", "-nx", "-batch"], "-ex") if debugger == "gdb" else (["lldb-19", "-x", "-b"], "-o")
    )
    steps = [f"b Program.cs:{line}", "run", "bt 3", "kill"]
    return [*start, *(word for step in steps for word in (option, step)), binary]


def main() -> int:
    programs, rounds = read_options(__doc__)
    ratios: list[Ratio] = []
    for program in programs:
        with tempfile.TemporaryDirectory() as scratch:
            binaries = {"stock": program.binary, "repaired": program.repaired(Path(scratch))}
            for debugger, bar in BARS.items():
                label = f"{program.label} {debugger}"
                commands = {
                    f"{label} {state}": session(debugger, binary, LINES[program.label])
                    for state, binary in binaries.items()
                }
                stock, repaired = measure(commands, rounds).values()
                ratios.append(
                    (f"{label}: time against stock symbols", repaired.wall / stock.wall, bar)
                )
    return judge(ratios)


if __name__ == "__main__":
    sys.exit(main())
