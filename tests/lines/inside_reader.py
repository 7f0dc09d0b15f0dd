"""Runs inside gdb, lldb or the Python that has `symbolic`. Answers the questions in the JSON file
$QUESTIONS: the physical frame at each address, and where a breakpoint on each line lands. In
inlined code, the line of the physical frame is that of the outermost call."""

import json
import os
from pathlib import Path

QUESTIONS = Path(os.environ["QUESTIONS"])


def answer(place_at, break_at=None):
    asked = json.loads(QUESTIONS.read_text())
    answers = {
        "places": [place_at(address) for address in asked["addresses"]],
        "breaks": [break_at(*line) for line in asked["lines"]] if break_at else [],
    }
    QUESTIONS.with_suffix(".answers").write_text(json.dumps(answers))


def in_gdb(gdb):
    def break_at(file, line):
        point = gdb.Breakpoint(source=file, line=line)
        found = [(place.address, place.source and place.source[1]) for place in point.locations]
        point.delete()
        return found

    def place_at(address):
        block, functions = gdb.block_for_pc(address), []
        while block:
            functions += [block.function] if block.function else []
            block = block.superblock
        # The line of an inlined function's symbol is that of its call.
        line = functions[-2].line if len(functions) > 1 else gdb.find_pc_line(address).line
        return functions[-1].name if functions else None, line

    answer(place_at, break_at)


def __lldb_init_module(debugger, _):
    target = debugger.GetSelectedTarget()

    def line_of(address):
        return address.line_entry.line if address.line_entry.IsValid() else 0

    def break_at(file, line):
        point = target.BreakpointCreateByLocation(file, line)
        found = [(p.GetAddress().file_addr, line_of(p.GetAddress())) for p in point.locations]
        target.BreakpointDelete(point.id)
        return found

    def place_at(number):
        address = target.ResolveFileAddress(number)
        line, block = line_of(address), address.block
        while block.IsValid():
            line = block.GetInlinedCallSiteLine() if block.IsInlined() else line
            block = block.GetParent()
        return address.function.name, line

    answer(place_at, break_at)


def in_symbolic(path):
    """The steps by which Sentry reads an uploaded file."""
    from symbolic.debuginfo import Archive

    cache = next(Archive.open(path).iter_objects()).make_symcache()

    def place_at(address):
        found = cache.lookup(address)
        return (found[-1].symbol, found[-1].line) if found else (None, 0)

    answer(place_at)


if __name__ == "__main__":
    if "SYMBOLS" in os.environ:
        in_symbolic(os.environ["SYMBOLS"])
    else:
        in_gdb(__import__("gdb"))
