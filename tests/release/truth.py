"""A shop's stacks under CoreCLR in Debug, with two habits of CoreCLR about handlers undone.

In a `StackTrace`, a method that is in its `catch` or `finally` has the line from which that was
entered, and not the handler's. The counting copy tells which statement had begun last.

An exception that leaves a `finally` has the method twice, since a handler is a physical frame.
"""

import functools
from dataclasses import replace

from release.counting import blocks, member_lines
from release.shops import coreclr_output, sources
from release.stacks import printed_stacks, true_stack


def latest_statements(seed):
    """For each stack, the latest statement to have begun in each member, by its file and lines."""
    latest, files = {}, sources(seed)
    for printed in coreclr_output(seed, "count").splitlines():
        match printed.split():
            case ["ran", _, file, line, _]:
                latest[file, member_lines(files[file], int(line))] = int(line)
            case ["stack" | "thrown", *_]:
                yield latest


def in_handler(frame, callee, text, latest):
    """The frame with its handler's line, if it is in one."""
    line = latest.get((frame.file, member_lines(text, frame.line)))
    using = next((lines for lines in blocks(text, "using") if line in lines), None)
    if using and callee.name.endswith(".Dispose"):  # which has no statement of its own
        return replace(frame, line=using[0], around=(using[-1],), is_hidden=True)
    handler = next((lines for lines in blocks(text, "catch", "finally") if line in lines), None)
    if handler and frame.line not in handler and not frame.is_hidden:
        return replace(frame, line=line, around=())
    return frame


def rethrown(frame, files, latest):
    """The NativeAOT runtime replaces the address of a frame that rethrows with that of `throw;`."""
    text = files.get(frame.file)
    line = text and frame.line and latest.get((frame.file, member_lines(text, frame.line)))
    if line and text.splitlines()[line - 1].strip() == "throw;":
        return replace(frame, around=(*frame.around, line))
    return frame


def corrected(printed, files, latest):
    frames = true_stack(printed)
    if printed.exception:
        frames = [rethrown(frame, files, latest) for frame in frames]
    for callee, frame in zip([None, *frames], frames, strict=False):
        if not callee:
            yield frame
        elif printed.exception and callee.file in files and callee.name == frame.name:
            yield replace(frame, line=0, is_optional=True)  # no method of a shop calls itself
        elif not printed.exception and frame.file in files and frame.line:
            yield in_handler(frame, callee, files[frame.file], latest)
        else:
            yield frame


@functools.cache
def true_stacks(seed):
    """The title and the frames of each."""
    stacks = printed_stacks(coreclr_output(seed, "stacks"))
    return [
        (printed.title, tuple(corrected(printed, sources(seed), latest)))
        for printed, latest in zip(stacks, latest_statements(seed), strict=True)
    ]
