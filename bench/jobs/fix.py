"""`aotsym fix`, with all its inputs, against llvm-dwarfutil."""

import tempfile
from pathlib import Path

from measuring import AOTSYM, Command, Options, Ratio, measure, scaling


def ratios(options: Options) -> list[Ratio]:
    found: list[Ratio] = []
    costs = {}
    for program in options.programs():
        label, build = program.label, program.build
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            commands: dict[str, Command] = {
                f"{label} fix": [AOTSYM, "fix", build.binary, "--rsp", build.rsp, "-o", folder],
                f"{label} llvm-dwarfutil": ["llvm-dwarfutil-19", build.debug, folder / "peer"],
            }
            ours, peer = measure(commands, options.rounds).values()
            growth = (folder / build.debug.name).stat().st_size / build.debug.stat().st_size
        costs[program] = ours
        found += [
            (f"{label}: time against the peer", ours.wall / peer.wall, 0.5),
            (f"{label}: memory against the peer", ours.mebibytes / peer.mebibytes, 0.5),
        ]
        print(f"{label}: the repaired .dbg has {growth:.2f} times the size of the stock one")
        if label == "web":
            found.append(("web: size against the stock .dbg", growth, 1.4))
    return found + scaling("all features", costs)
