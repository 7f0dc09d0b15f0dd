"""gdb and lldb from their start to a backtrace at a line breakpoint in Main, with repaired symbols
against stock ones."""

from pathlib import Path

from measuring import Command, Options, Ratio, measure

BARS = {"gdb": 1 / 1.5, "lldb": 1.0}
LINES = {"web": 6, "large": 2}  # in Program.cs


def session(debugger: str, binary: Path, line: int) -> Command:
    start, option = (
        (["gdb", "-nx", "-batch"], "-ex") if debugger == "gdb" else (["lldb-19", "-x", "-b"], "-o")
    )
    steps = [f"b Program.cs:{line}", "run", "bt 3", "kill"]
    return [*start, *(word for step in steps for word in (option, step)), binary]


def ratios(options: Options) -> list[Ratio]:
    found: list[Ratio] = []
    for program in options.programs(*LINES):
        builds = {"stock": program.build, "repaired": program.repaired}
        for debugger, bar in BARS.items():
            label = f"{program.label} {debugger}"
            commands = {
                f"{label} {state}": session(debugger, build.binary, LINES[program.label])
                for state, build in builds.items()
            }
            stock, repaired = measure(commands, options.rounds).values()
            found.append((f"{label}: time against stock symbols", repaired.wall / stock.wall, bar))
    return found
