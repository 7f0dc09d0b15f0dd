"""Runs inside plain gdb or lldb, and prints each thread's frames as JSON on a line of its own.
Those of tail calls are left out, since each debugger finds other ones."""

import json


def in_gdb():
    import gdb

    stacks = {}
    for thread in gdb.selected_inferior().threads():
        thread.switch()
        frame, frames = gdb.newest_frame(), stacks.setdefault(thread.ptid[1], [])
        try:
            while frame:
                if frame.type() != gdb.TAILCALL_FRAME:
                    frames.append([frame.name(), frame.find_sal().line or None])
                frame = frame.older()
        except gdb.error:
            continue
    return stacks


def __lldb_init_module(debugger, _):
    stacks = {
        thread.id: [
            [frame.name, frame.line_entry.line % 0xFFFFFFFF or None]
            for frame in thread
            if not frame.IsArtificial()
        ]
        for thread in debugger.GetSelectedTarget().GetProcess()
    }
    print("\nSTACKS", json.dumps(stacks), flush=True)


if __name__ == "__main__":
    print("\nSTACKS", json.dumps(in_gdb()), flush=True)
