"""The lldb side of the extension: `command script import` this folder.

lldb calls what is defined here by name. The modules that decode values are not read before a
NativeAOT program needs them."""

from __future__ import annotations

from typing import Any

import lldb  # type: ignore[import]

from .control import StopHook, advice, managed_module, mark_tail_calls

__all__ = ["StopHook"]

_debuggers: list[Any] = []


class DotnetCommand:
    def __init__(self, _debugger: Any, _names: Any) -> None:
        pass

    def get_short_help(self) -> str:
        return "Inspect a .NET NativeAOT program. `dotnet help` lists the commands."

    def __call__(self, _debugger: Any, line: str, context: Any, result: Any) -> None:
        from aotsym_core import commands
        from aotsym_core.errors import Refusal

        from .host import host_for

        try:
            result.AppendMessage(commands.run(host_for(context).session, line).rstrip("\n"))
        except Refusal as reason:
            result.SetError(str(reason))


def is_managed_type(type_: Any, _names: Any) -> bool:
    found = (managed_module(target) for debugger in _debuggers for target in debugger)
    module = next(filter(None, found), None)
    if not module:
        return False
    print(advice(module), end="")  # a core file has no stop to say it at
    from .formatters import is_managed

    return is_managed(type_)


def summarize(value: Any, _names: Any) -> str:
    from .formatters import summary_of

    return summary_of(value)


def Children(value: Any, _names: Any) -> Any:
    from .formatters import ChildProvider

    return ChildProvider(value)


def stops_at_throw(frame: Any, location: Any, _names: Any) -> bool:
    from .host import host_for, throw_types

    point = location.GetBreakpoint()
    return host_for(lldb.SBExecutionContext(frame)).session.is_throwing(throw_types[point.GetID()])


def __lldb_init_module(debugger: Any, _names: Any) -> None:
    if debugger.GetCategory("dotnet").IsValid():
        return
    _debuggers.append(debugger)
    if any(map(managed_module, debugger)):  # a core file has no stop to do it at
        mark_tail_calls(debugger)
    recognizer = f"--category dotnet --recognizer-function {__name__}.is_managed_type"
    for command in (
        f"command script add --overwrite --class {__name__}.DotnetCommand dotnet",
        f"type summary add --expand --hide-empty -F {__name__}.summarize {recognizer}",
        f"type synthetic add --python-class {__name__}.Children {recognizer}",
        "type category enable dotnet",
        f"target stop-hook add --script-class {__name__}.StopHook",
        # lldb passes SIGRTMIN by default, but leaves that to its server only once some signal has
        # been set. Otherwise each takes so long that .NET 8 sends the next, and a collection never
        # starts. This changes nothing, and names a signal that every platform has.
        "process handle SIGALRM --pass true",
    ):
        result = lldb.SBCommandReturnObject()
        debugger.GetCommandInterpreter().HandleCommand(command, result)
        if not result.Succeeded():
            print(f"aotsym: {command}: {result.GetError()}", end="")
