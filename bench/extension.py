#!/usr/bin/python3
"""Measures what loading the extension adds to the start of gdb and lldb, on the web template.
Python has no compiled copies to start from. Exits with 1 if a bar is missed."""

import sys
import tempfile
from pathlib import Path

from measuring import AOTSYM, Command, Ratio, judge, measure, read_options

BAR = 0.1  # seconds

# A debugger that has Python starts it in any case once a script is loaded.
STARTS: dict[str, tuple[str, list[str]]] = {
    "gdb": ("gdb", ["-nx", "-batch"]),
    "lldb": ("lldb-19", ["-x", "-b", "-O", "script pass"]),
}


def main() -> int:
    programs, rounds = read_options(__doc__)
    added: list[Ratio] = []
    for program in programs:
        with tempfile.TemporaryDirectory() as scratch:
            binary = program.repaired(Path(scratch))
            for name, (debugger, options) in STARTS.items():
                label = f"{program.label} {name}"
                chosen = f"AOTSYM_{name.upper()}={debugger}"
                commands: dict[str, Command] = {
                    f"{label} plain": [debugger, *options, binary],
                    f"{label} extended": ["env", chosen, AOTSYM, name, *options, binary],
                }
                plain, extended = measure(commands, rounds).values()
                added.append((f"{label}: seconds added", extended.wall - plain.wall, BAR))
    return judge(added)


if __name__ == "__main__":
    sys.exit(main())
