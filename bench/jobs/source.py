"""`aotsym sourcelink show`, offline, against llvm-dwarfdump listing the same files; and what the
links add to the symbol file."""

import subprocess
import tempfile
from pathlib import Path

from measuring import AOTSYM, Command, Options, Ratio, measure


def size_without(debug: Path, sections: str) -> int:
    with tempfile.NamedTemporaryFile() as bare:
        subprocess.run(["objcopy", "-R", sections, debug, bare.name], check=True)
        return Path(bare.name).stat().st_size


def ratios(options: Options) -> list[Ratio]:
    found: list[Ratio] = []
    for program in options.programs("web"):
        label, debug = program.label, program.repaired.debug
        commands: dict[str, Command] = {
            f"{label} show": [AOTSYM, "sourcelink", "show", debug],
            f"{label} llvm-dwarfdump": ["llvm-dwarfdump-19", "--show-sources", debug],
        }
        ours, peer = measure(commands, options.rounds).values()
        growth = size_without(debug, ".nothing") / size_without(debug, ".debug.aotsym.*")
        found += [
            (f"{label}: time against the peer", ours.wall / peer.wall, 1.0),
            (f"{label}: size against the .dbg without sources", growth, 1.05),
        ]
    return found
