"""What the benchmarks share: their programs, timing in turns, and the verdict on each bar."""

import argparse
import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

import templates
import tools

AOTSYM: Path = tools.AOTSYM
Command = list[str | Path]
Ratio = tuple[str, float, float]  # what it is, its value, and the most that it may be


@dataclass(frozen=True)
class Program:
    label: str
    binary: Path  # with its stock .dbg beside it
    rsp: Path

    @property
    def debug(self) -> Path:
        return Path(f"{self.binary}.dbg")

    @property
    def size(self) -> int:
        return self.binary.stat().st_size + self.debug.stat().st_size

    def fix(self, folder: Path) -> Command:
        return [AOTSYM, "fix", self.binary, "--rsp", self.rsp, "-o", folder]

    def repaired(self, folder: Path) -> Path:
        subprocess.run(self.fix(folder), check=True, capture_output=True)
        return folder / self.binary.name


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    megabytes: float


def read_options(description: str | None) -> tuple[list[Program], int]:
    """The web template, then the large program if one is given; and the number of rounds."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--large", type=Path, metavar="PROJECT", help="a project published to out/")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    web = templates.web()
    programs = [Program("web", web.binary, web.rsp)]
    if options.large:
        rsp = next(options.large.glob("obj/**/*.ilc.rsp"))
        programs.append(
            Program("large", options.large / "out" / rsp.name.removesuffix(".ilc.rsp"), rsp)
        )
    return programs, options.rounds


def cost_of_one_run(command: Command, codes: tuple[int, ...]) -> Cost:
    start, quiet = time.perf_counter(), subprocess.DEVNULL
    process = subprocess.Popen(
        command, stdin=quiet, stdout=quiet, stderr=quiet, env=os.environ | tools.ENVIRONMENT
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in codes:
        sys.exit(f"{command} exited with {process.returncode}")
    return Cost(
        time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    )


def measure(
    commands: dict[str, Command], rounds: int, codes: tuple[int, ...] = (0,)
) -> dict[str, Cost]:
    """Prints and returns the median cost of each command, over rounds in which they take turns."""
    runs = [
        {name: cost_of_one_run(c, codes) for name, c in commands.items()} for _ in range(rounds)
    ]
    costs = {}
    for name in commands:
        cost = costs[name] = Cost(
            statistics.median(run[name].wall for run in runs),
            statistics.median(run[name].cpu for run in runs),
            statistics.median(run[name].megabytes for run in runs),
        )
        print(f"{name:28} {cost.wall:6.2f} s {cost.cpu:6.2f} s CPU {cost.megabytes:6.0f} MiB")
    return costs


def judge(ratios: list[Ratio]) -> int:
    """Prints the ratios, and returns the exit code: 1 if a bar is missed."""
    print()
    for name, ratio, bar in ratios:
        print(f"{name:56} {ratio:5.2f}  {'within' if ratio <= bar else 'ABOVE'} {bar:.2f}")
    return any(ratio > bar for _, ratio, bar in ratios)
