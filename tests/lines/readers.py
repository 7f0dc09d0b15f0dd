"""Asks the programs that read symbols about many addresses and lines at once."""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

from debuggers import PROGRAMS
from tools import CACHE, run

INSIDE = Path(__file__).with_name("inside_reader.py")
READERS = ["llvm-symbolizer", "symbolic", "gdb", "lldb"]


@dataclass
class Answers:
    frames: dict  # by address, the name and line of each, innermost first
    names: dict  # by address, of the physical frame
    lines: dict  # likewise; 0 for none
    breaks: dict  # by (file, line), the (address, line) of each location


def source_frames(build, addresses):
    """By address, the function, file and line of each frame that llvm-symbolizer gives: the inlined
    ones, innermost first, and then the physical one."""
    asked = "".join(f"{address:#x}\n" for address in addresses)
    printed = run(
        "llvm-symbolizer-19", "--output-style=JSON", "-e", build.debug, input=asked
    ).stdout
    found = (json.loads(line)["Symbol"] for line in printed.splitlines())
    return {
        address: [(f["FunctionName"], f["FileName"], f["Line"]) for f in frames]
        for address, frames in zip(addresses, found, strict=True)
    }


def source_places(build, addresses):
    """The physical frame alone. In inlined code its line is that of the outermost call."""
    return {address: frames[-1] for address, frames in source_frames(build, addresses).items()}


def ask(reader, build, addresses, lines=()):
    addresses, lines = list(addresses), list(lines)
    if reader == "llvm-symbolizer":
        found = source_frames(build, addresses)
        answers = {"frames": [[(f[0], f[2]) for f in found[a]] for a in addresses], "breaks": []}
    else:
        answers = ask_inside(reader, build, {"addresses": addresses, "lines": lines})
    frames = {
        address: [tuple(frame) for frame in found]
        for address, found in zip(addresses, answers["frames"], strict=True)
    }
    return Answers(
        frames,
        {address: found[-1][0] for address, found in frames.items()},
        {address: found[-1][1] for address, found in frames.items()},
        {
            line: [tuple(p) for p in found]
            for line, found in zip(lines, answers["breaks"], strict=False)
        },
    )


def ask_inside(reader, build, questions):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "questions.json"
        file.write_text(json.dumps(questions))
        env = {"QUESTIONS": str(file)}
        if reader == "symbolic":
            run(
                CACHE / "conda/symbolic/bin/python", INSIDE, env=env | {"SYMBOLS": str(build.debug)}
            )
        elif reader.startswith("gdb"):
            program = "gdb-multiarch" if build.variant.arch == "arm64" else PROGRAMS[reader]
            quiet = ["-nx", "-batch", "-iex", "set auto-load off"]
            run(program, *quiet, "-x", INSIDE, build.binary, env=env)
        else:
            script = f"command script import {INSIDE}"
            run(PROGRAMS[reader], "-x", "-b", build.binary, "-o", script, env=env)
        return json.loads(file.with_suffix(".answers").read_text())
