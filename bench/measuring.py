"""What the benchmarks share: their programs, and timing in turns."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import builds
import templates
import tools

AOTSYM: Path = tools.AOTSYM
PATIENCE = 60  # seconds: a command that has taken this long in all is not run again
Command = list[str | Path]
Ratio = tuple[str, float, float]  # what it is, its value, and the most that it may be


def roslyn() -> builds.Build:
    sources = Path(__file__).with_name("roslyn")
    return builds.publish_once(
        builds.Variant("roslyn"),
        builds.fingerprint(sources.iterdir()),
        lambda folder: shutil.copytree(sources, folder / "roslyn"),
    )


PROGRAMS: dict[str, Callable[[], builds.Build]] = {
    "small": templates.console,
    "web": templates.web,
    "large": roslyn,
}


@dataclass(frozen=True)
class Program:
    label: str
    build: builds.Build  # with stock symbols

    @property
    def megabytes(self) -> float:
        return float(self.build.binary.stat().st_size + self.build.debug.stat().st_size) / 1e6

    @property
    def repaired(self) -> builds.Build:
        return builds.fixed(self.build)


@dataclass(frozen=True)
class Options:
    labels: list[str]
    rounds: int
    seconds: int

    def programs(self, *among: str) -> list[Program]:
        """Those that were asked for, published if need be."""
        labels = [label for label in self.labels if label in (among or PROGRAMS)]
        return [Program(label, PROGRAMS[label]()) for label in labels]


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    mebibytes: float


def cost_of_one_run(command: Command, codes: tuple[int, ...]) -> Cost:
    """Through GNU time, because the peak memory that wait4 gives starts at this process's own."""
    quiet, environment = subprocess.DEVNULL, os.environ | tools.ENVIRONMENT
    with tempfile.NamedTemporaryFile("r") as usage:
        timed: Command = ["time", "--quiet", "-f", "%U %S %M", "-o", usage.name, *command]
        start = time.perf_counter()
        done = subprocess.run(timed, stdin=quiet, stdout=quiet, stderr=quiet, env=environment)
        wall = time.perf_counter() - start
        if done.returncode not in codes:
            sys.exit(f"{command} exited with {done.returncode}")
        user, system, kibibytes = map(float, usage.read().split())
    return Cost(wall, user + system, kibibytes / 1024)


def measure(
    commands: dict[str, Command], rounds: int, codes: tuple[int, ...] = (0,)
) -> dict[str, Cost]:
    """Prints and returns the median cost of each command, over rounds in which they take turns."""
    runs: dict[str, list[Cost]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            if sum(run.wall for run in runs[name]) < PATIENCE:
                runs[name].append(cost_of_one_run(command, codes))
    costs = {}
    for name, own in runs.items():
        cost = costs[name] = Cost(
            statistics.median(run.wall for run in own),
            statistics.median(run.cpu for run in own),
            statistics.median(run.mebibytes for run in own),
        )
        print(f"{name:28} {cost.wall:6.2f} s {cost.cpu:6.2f} s CPU {cost.mebibytes:6.0f} MiB")
    return costs


def scaling(job: str, costs: dict[Program, Cost]) -> list[Ratio]:
    """Time per megabyte of the large program against that of the web template, if both ran."""
    rates = {program.label: cost.wall / program.megabytes for program, cost in costs.items()}
    if not {"web", "large"} <= rates.keys():
        return []
    return [(f"{job}: time per MB, large against web", rates["large"] / rates["web"], 1.5)]
