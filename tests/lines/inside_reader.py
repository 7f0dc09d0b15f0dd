"""Runs inside gdb, lldb or the Python that has `symbolic`. Answers the questions in the JSON file
$QUESTIONS: the name and line of each frame at each address, innermost first, and where a
breakpoint on each line lands."""

import json
import os
from pathlib import Path

QUESTIONS = Path(os.environ["QUESTIONS"])


def answer(frames_at, break_at=None):
    asked = json.loads(QUESTIONS.read_text())
    answers = {
        "frames": [frames_at(address) or [(None, 0)] for address in asked["addresses"]],
        "breaks": [break_at(*line) for line in asked["lines"]] if break_at else [],
    }
    QUESTIONS.with_suffix(".answers").write_text(json.dumps(answers))


def in_gdb(gdb):
    def break_at(file, line):
        point = gdb.Breakpoint(source=file, line=line)
        found = [(place.address, place.source and place.source[1]) for place in point.locations]
        point.delete()
        return found

    def frames_at(address):
        block, functions = gdb.block_for_pc(address), []
        while block:
            functions += [block.function] if block.function else []
            block = block.superblock
        # The line of an inlined function's symbol is that of its call.
        lines = [gdb.find_pc_line(address).line, *(function.line for function in functions[:-1])]
        return [(functions[i].name if functions else None, line) for i, line in enumerate(lines)]

    answer(frames_at, break_at)


def __lldb_init_module(debugger, _):
    target = debugger.GetSelectedTarget()

    def line_of(address):
        return address.line_entry.line if address.line_entry.IsValid() else 0

    def break_at(file, line):
        point = target.BreakpointCreateByLocation(file, line)
        found = [(p.GetAddress().file_addr, line_of(p.GetAddress())) for p in point.locations]
        target.BreakpointDelete(point.id)
        return found

    def frames_at(number):
        address = target.ResolveFileAddress(number)
        line, block, frames = line_of(address), address.block, []
        while block.IsValid():
            if block.IsInlined():
                frames.append((block.GetInlinedName(), line))
                line = block.GetInlinedCallSiteLine()
            block = block.GetParent()
        return [*frames, (address.function.name, line)]

    answer(frames_at, break_at)


def in_symbolic(path):
    """The steps by which Sentry reads an uploaded file."""
    from symbolic.debuginfo import Archive

    cache = next(Archive.open(path).iter_objects()).make_symcache()

    answer(lambda address: [(frame.symbol, frame.line) for frame in cache.lookup(address)])


if __name__ == "__main__":
    if "SYMBOLS" in os.environ:
        in_symbolic(os.environ["SYMBOLS"])
    else:
        in_gdb(__import__("gdb"))
