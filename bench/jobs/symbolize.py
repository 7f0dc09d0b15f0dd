"""`aotsym symbolize` on 100,000 addresses, against LLVM."""

import random
import re
import subprocess
import tempfile
from pathlib import Path

from measuring import AOTSYM, Command, Options, Ratio, measure


def random_addresses(debug: Path) -> list[int]:
    headers = subprocess.run(["readelf", "-SW", debug], capture_output=True, text=True).stdout
    (section,) = re.findall(r"__managedcode +\w+ +(\w+) \w+ (\w+)", headers)
    start, size = (int(number, 16) for number in section)
    return random.Random(1).choices(range(start, start + size), k=100_000)


def reading(path: Path, *command: str | Path) -> Command:
    return ["sh", "-c", 'exec "$@" < "$0"', path, *command]


def ratios(options: Options) -> list[Ratio]:
    found: list[Ratio] = []
    for program in options.programs("web"):
        label, debug = program.label, program.repaired.debug
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            gsym, plain, paired = folder / "gsym", folder / "plain", folder / "paired"
            convert: Command = ["llvm-gsymutil-19", "--quiet", "--convert", debug, "-o", gsym]
            subprocess.run(convert, check=True, capture_output=True)
            addresses = random_addresses(debug)
            plain.write_text("".join(f"{address:#x}\n" for address in addresses))
            paired.write_text("".join(f"{address:#x} {gsym}\n" for address in addresses))
            commands = {
                f"{label} symbolize": reading(plain, AOTSYM, "symbolize", debug),
                f"{label} llvm-symbolizer": reading(plain, "llvm-symbolizer-19", "--obj", debug),
                f"{label} llvm-gsymutil": reading(
                    paired, "llvm-gsymutil-19", "--addresses-from-stdin"
                ),
            }
            ours, dwarf, table = measure(commands, options.rounds).values()
        found += [
            (f"{label}: time against llvm-symbolizer", ours.wall / dwarf.wall, 0.2),
            (f"{label}: time against llvm-gsymutil", ours.wall / table.wall, 1.0),
        ]
    return found
