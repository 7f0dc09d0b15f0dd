"""When lldb stops: the runtime's signals, stubs, throws, and what follows a stop."""

from __future__ import annotations

import re
from typing import Any

import lldb  # type: ignore[import]
from aotsym_core import runtime

_AVOID_SETTING = "target.process.thread.step-avoid-regexp"


_known: list[tuple[Any, int, Any]] = []  # a target, its number of modules, and the managed one
_checked: set[str] = set()


def managed_module(target: Any) -> Any:
    """The first module with managed code, or None."""
    count = target.GetNumModules()
    for other, other_count, module in _known:
        if other == target and other_count == count:
            return module
    holders = (m for m in target.module_iter() if m.FindSection(runtime.MANAGED_SECTION).IsValid())
    module = next(holders, None)
    _known[:] = [*(entry for entry in _known if entry[0] != target), (target, count, module)]
    return module


def advice(module: Any) -> str:
    """A line on what is wrong with the module's symbols, the first time that it is asked for."""
    from aotsym_core import errors, library

    path = module.GetSymbolFileSpec().fullpath
    if path in _checked:
        return ""
    _checked.add(path)
    try:
        problem = library.symbols_problem(path)
    except errors.Refusal as reason:
        problem = str(reason)
    return f"aotsym: {problem}\n" if problem else ""


def is_managed_frame(frame: Any) -> bool:
    return bool(frame.GetPCAddress().GetSection().GetName() == runtime.MANAGED_SECTION)


def quietly(debugger: Any, command: str) -> None:
    debugger.GetCommandInterpreter().HandleCommand(command, lldb.SBCommandReturnObject())


def mark_tail_calls(debugger: Any) -> None:
    """lldb marks their frames `[artificial]`, and `aotsym stack` `[tail call]`."""
    for setting in ("frame-format", "frame-format-unique"):
        values = debugger.GetInternalVariableValue(setting, debugger.GetInstanceName())
        text = values.GetStringAtIndex(0) if values.GetSize() else ""
        if "[artificial]" in text:
            text = text.replace("[artificial]", "[tail call]")
            debugger.SetInternalVariable(setting, text, debugger.GetInstanceName())


def signal_of(thread: Any) -> tuple[int, int | None]:
    """The number of the signal that stopped it or zero, and the address if that was a fault."""
    if thread.GetStopReason() != lldb.eStopReasonSignal:
        return 0, None
    found = re.search(r"fault address[:=] ?(0x[0-9a-f]+)", thread.GetStopDescription(512))
    return thread.GetStopReasonDataAtIndex(0), int(found[1], 16) if found else None


def _becomes_exception(thread: Any, number: int, address: int | None) -> bool:
    frame = thread.GetFrameAtIndex(0)
    name = thread.GetProcess().GetUnixSignals().GetSignalAsCString(number)
    function = frame.GetFunctionName() or ""
    return runtime.becomes_exception(name, address, is_managed_frame(frame), function)


class StopHook:
    """lldb calls it for each thread that has a reason to stop, and goes on if all say so."""

    def __init__(self, _target: Any, _arguments: Any, _names: Any) -> None:
        self.process_id = 0  # of the one that is set up
        self.checked: set[int] = set()  # the ids of breakpoints

    @staticmethod
    def avoid_stubs(debugger: Any) -> None:
        avoided = debugger.GetInternalVariableValue(_AVOID_SETTING, debugger.GetInstanceName())
        pattern = avoided.GetStringAtIndex(0) if avoided.GetSize() else ""
        if runtime.STUBS not in pattern:
            both = f"{pattern}|{runtime.STUBS}" if pattern else runtime.STUBS
            debugger.SetInternalVariable(_AVOID_SETTING, both, debugger.GetInstanceName())

    def check_breakpoints(self, target: Any, out: Any) -> None:
        """lldb calls no script when a breakpoint is set, but its reply names the function."""
        for point in target.breakpoint_iter():
            if point.GetNumLocations() and point.GetID() not in self.checked:
                self.checked.add(point.GetID())
                functions = [place.GetAddress().GetFunction().GetName() for place in point]
                out.Print(runtime.breakpoint_warning(point.GetID(), functions))

    def handle_stop(self, context: Any, out: Any) -> bool:
        """Whether to stay stopped."""
        target, thread = context.GetTarget(), context.GetThread()
        module = managed_module(target)
        if not module:
            return True
        if self.process_id != target.GetProcess().GetUniqueID():
            self.process_id = target.GetProcess().GetUniqueID()
            self.avoid_stubs(target.GetDebugger())
            mark_tail_calls(target.GetDebugger())
            out.Print(advice(module))
        number, address = signal_of(thread)
        if number and _becomes_exception(thread, number, address):
            return False

        from .host import after_stop

        self.check_breakpoints(target, out)
        for line in after_stop(context):
            out.Print(line + "\n")
        return True
