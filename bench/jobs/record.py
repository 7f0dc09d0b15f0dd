"""The compiler's processor time with the recorder against that without, run side by side.

Both runs of a pair then meet the same load, which matters more than the few percent in question.
"""

import os
import statistics
import subprocess
import tempfile
from pathlib import Path

from measuring import Options, Program, Ratio
from record import recording

ROUNDS = 2  # a pair takes minutes


def seconds_without_and_with(program: Program) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        plain = recording.again(program.build, Path(folder) / "plain")
        recorded = recording.again(program.build, Path(folder) / "recorded")
        commands = [plain.command(), recorded.command(*recorded.recorder())]
        running = [subprocess.Popen(c, cwd=plain.cwd, stdout=subprocess.DEVNULL) for c in commands]
        usages = [os.wait4(process.pid, 0)[2] for process in running]
        assert plain.object.read_bytes() == recorded.object.read_bytes()
        without, with_it = (usage.ru_utime + usage.ru_stime for usage in usages)
        for name, usage in zip(("without", "with the recorder"), usages, strict=True):
            cpu = usage.ru_utime + usage.ru_stime
            print(f"{name:28} {cpu:6.1f} s CPU {usage.ru_maxrss / 1024:6.0f} MiB")
        print(f"{'the record':28} {recorded.record.stat().st_size / 1e6:6.1f} MB")
    return without, with_it


def ratios(options: Options) -> list[Ratio]:
    found: list[Ratio] = []
    for program in options.programs("web"):
        pairs = [seconds_without_and_with(program) for _ in range(min(options.rounds, ROUNDS))]
        ratio = statistics.median(with_it / without for without, with_it in pairs)
        found.append((f"{program.label}: the compiler with the recorder", ratio, 1.03))
    return found
