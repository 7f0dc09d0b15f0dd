"""Runs inside plain gdb or lldb. Sets a breakpoint on each line in the JSON file $QUESTIONS, runs
the program, and answers with the stops: how many in each run, and the frame at each address."""

import collections
import json
import os
from pathlib import Path

QUESTIONS = Path(os.environ["QUESTIONS"])
LINES = json.loads(QUESTIONS.read_text())["lines"]
NEW_RUN = "Harness.Runner.Begin"
SIGNALS = "SIGSEGV SIGFPE SIG34"  # the runtime's own

run = -1
stops = [collections.Counter() for _ in LINES]
frames = [{} for _ in LINES]


def note_stop(index, address, describe_frame):
    global run
    if index is None:
        run += 1
        return
    stops[index][run] += 1
    if address not in frames[index]:
        frames[index][address] = describe_frame()


def answer():
    found = [{"stops": s, "frames": f} for s, f in zip(stops, frames, strict=True)]
    QUESTIONS.with_suffix(".answers").write_text(json.dumps({"runs": run + 1, "lines": found}))


def in_gdb(gdb):
    def describe_frame():
        frame = gdb.newest_frame()
        place = frame.find_sal()
        return frame.name(), place.symtab and place.symtab.filename, place.line

    class Counting(gdb.Breakpoint):
        index = None

        def stop(self):
            note_stop(self.index, gdb.newest_frame().pc(), describe_frame)
            return False

    gdb.execute(f"handle {SIGNALS} nostop noprint pass")
    gdb.execute("set breakpoint always-inserted on")
    gdb.execute("starti quiet >/dev/null")
    Counting(NEW_RUN)
    for index, (file, line) in enumerate(LINES):
        Counting(source=file, line=line).index = index
    gdb.execute("continue")
    answer()


def __lldb_init_module(debugger, _):
    import lldb

    debugger.SetAsync(False)
    target = debugger.GetSelectedTarget()
    indices = {target.BreakpointCreateByName(NEW_RUN).id: None}
    indices |= {target.BreakpointCreateByLocation(*line).id: n for n, line in enumerate(LINES)}
    debugger.HandleCommand(f"process handle -s false -n false -p true {SIGNALS}")
    process = target.LaunchSimple(["quiet"], None, None)
    while process.state == lldb.eStateStopped:
        for thread in process:
            if thread.stop_reason == lldb.eStopReasonBreakpoint:
                frame, count = thread.frames[0], thread.GetStopReasonDataCount()
                place = frame.name, frame.line_entry.file.basename, frame.line_entry.line
                for number in {thread.GetStopReasonDataAtIndex(n) for n in range(0, count, 2)}:
                    note_stop(indices[number], frame.pc, lambda place=place: place)
        process.Continue()
    answer()


if __name__ == "__main__":
    in_gdb(__import__("gdb"))
