"""The post-link step against the rest of a `dotnet publish` from clean, by MSBuild's own times."""

import re
import shutil
import subprocess
import tempfile
import time

from measuring import AOTSYM, Command, Options, Program, Ratio

STEP = r"^ *(\d+) ms +_?AotSym\w+ +\d+ calls"
LARGE_ROUNDS = 1  # it takes minutes


def seconds_of_step_and_rest(program: Program) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        built = shutil.ignore_patterns("bin", "obj")
        shutil.copytree(program.build.project, folder, ignore=built, dirs_exist_ok=True)
        command: Command = [AOTSYM, "publish", folder, *program.build.variant.arguments]
        command += ["-p:NuGetAudit=false", "--disable-build-servers"]
        command += ["-tl:off", "-clp:PerformanceSummary"]
        start = time.perf_counter()
        said = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        whole = time.perf_counter() - start
    assert "aotsym: repaired" in said, said
    step = sum(map(int, re.findall(STEP, said, re.MULTILINE))) / 1000
    return step, whole - step


def ratios(options: Options) -> list[Ratio]:
    found: list[Ratio] = []
    for program in options.programs():
        rounds = min(options.rounds, LARGE_ROUNDS if program.label == "large" else 3)
        runs = [seconds_of_step_and_rest(program) for _ in range(rounds)]
        step, rest = sorted(runs, key=lambda run: run[0] / run[1])[rounds // 2]
        print(f"{program.label:28} {step:6.2f} s after the link, {rest:.1f} s for the rest")
        found.append((f"{program.label}: the step against the rest", step / rest, 0.05))
    return found
