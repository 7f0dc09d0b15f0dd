"""An lldb target, as the core's host."""

from __future__ import annotations

import contextlib
import os
from typing import Any

import lldb  # type: ignore[import]
from aotsym_core.decoder import holds_object
from aotsym_core.errors import OptimizedOut, Refusal
from aotsym_core.host import REGISTER_NAMES, Host, Kind, Module, Thread, Type, Value
from aotsym_core.session import Session

from . import control
from .types import Types

_DEADLY_SIGNALS = ("SIGILL", "SIGABRT", "SIGBUS", "SIGFPE", "SIGSEGV")
_NO_CACHE_SETTING = "target.process.disable-memory-cache"
_LARGEST_CACHED_READ = 4096
_VARIABLES = (lldb.eValueTypeVariableArgument, lldb.eValueTypeVariableLocal)

throw_types: dict[int, str] = {}  # by the number of a breakpoint of `dotnet catch`


def _quoted(path: str) -> str:
    return "'" + path.replace("'", "'\"'\"'") + "'"


class LldbHost(Host):
    def __init__(self, target: Any) -> None:
        self.target, self.process = target, target.GetProcess()
        self.process_number = self.process.GetUniqueID()
        self.module = control.managed_module(target)
        self.context = lldb.SBExecutionContext(target)
        self.types = Types()
        self.module_count = target.GetNumModules()
        self.session = Session(self)

    def architecture(self) -> str:
        return "arm64" if self.target.GetTriple().startswith(("aarch64", "arm64")) else "x64"

    def process_id(self) -> int:
        has_ended = self.process.GetState() in (lldb.eStateExited, lldb.eStateDetached)
        return 0 if has_ended or not self.process.IsValid() else self.process.GetProcessID() or 1

    def symbol_file(self) -> str | None:
        return str(self.module.GetSymbolFileSpec().fullpath) if self.module else None

    def modules(self) -> list[Module]:
        headers = [(m, m.GetObjectFileHeaderAddress()) for m in self.target.module_iter()]
        loaded = [(m, h, h.GetLoadAddress(self.target)) for m, h in headers]
        return [
            Module(module.GetFileSpec().fullpath, address - header.GetFileAddress())
            for module, header, address in loaded
            if address != lldb.LLDB_INVALID_ADDRESS
        ]

    def read(self, address: int, size: int) -> bytes | None:
        if size <= _LARGEST_CACHED_READ:
            return self._read(address, size)
        # lldb keeps all that it reads until the program runs, which would be the whole heap.
        debugger = self.target.GetDebugger()
        name = debugger.GetInstanceName()
        before = debugger.GetInternalVariableValue(_NO_CACHE_SETTING, name).GetStringAtIndex(0)
        debugger.SetInternalVariable(_NO_CACHE_SETTING, "true", name)
        try:
            return self._read(address, size)
        finally:
            debugger.SetInternalVariable(_NO_CACHE_SETTING, before, name)

    def _read(self, address: int, size: int) -> bytes | None:
        data = self.process.ReadMemory(address, size, lldb.SBError())
        if data is None or len(data) < size:  # a core file leaves out what the program's files have
            data = self.target.ReadMemory(
                lldb.SBAddress(address, self.target), size, lldb.SBError()
            )
        return data if data and len(data) == size else None

    def find_type(self, name: str) -> Type | None:
        native = self.module.FindFirstType("::" + name)
        if not native.IsValid():
            native = self.module.FindFirstType(name)
            if native.GetTypeClass() != lldb.eTypeClassBuiltin:
                return None
        return self.types.wrap(native)

    def _thread(self) -> Any:
        thread = self.context.GetThread()
        return thread if thread.IsValid() else self.process.GetSelectedThread()

    def _frame(self) -> Any:
        frame = self.context.GetFrame()
        return frame if frame.IsValid() else self._thread().GetSelectedFrame()

    def variable(self, name: str) -> Value | None:
        block = self._frame().GetBlock()
        while block.IsValid():
            for native in block.GetVariables(
                self._frame(), True, True, False, lldb.eNoDynamicValues
            ):
                if native.GetName() == name:
                    return self.value_of(native)
            if block.IsInlined():  # the rest are its caller's
                break
            block = block.GetParent()
        return None

    def value_of(self, native: Any) -> Value:
        value = self.types.value(native)
        if value is None:
            raise OptimizedOut(native.GetName())
        is_variable = native.GetValueType() in _VARIABLES
        if is_variable and value.type.kind is Kind.REFERENCE and holds_object(value.type):
            return self._undo_collapse(value)
        return value

    def _undo_collapse(self, value: Value) -> Value:
        """lldb makes one of a reference to a reference, as C++ does, so `ref string` has the
        type of `string`. It points at null or at an object, and not at a MethodTable pointer."""
        memory = self.session.memory
        with contextlib.suppress(Refusal):
            address = memory.number(value)
            first = memory.word(address)
            if not memory.is_type(first) and (not first or memory.method_table(first)):
                return Value(value.type, address)
        return value

    def method_name(self) -> str:
        return self._frame().GetFunctionName() or ""

    def _registers_of(self, thread: Any) -> Thread:
        frame = thread.GetFrameAtIndex(0)
        if not frame.IsValid():
            raise Refusal("the thread is running")
        found = map(frame.FindRegister, REGISTER_NAMES[self.architecture()])
        registers = [value.GetValueAsUnsigned() if value.IsValid() else None for value in found]
        return Thread(thread.GetThreadID(), frame.GetPC(), registers)

    def thread(self) -> Thread:
        return self._registers_of(self._thread())

    def threads(self) -> list[Thread]:
        return [self._registers_of(thread) for thread in self.process]

    def signal(self) -> tuple[int, int | None]:
        number, address = control.signal_of(self._thread())
        name = self.process.GetUnixSignals().GetSignalAsCString(number)
        return (number, address) if name in _DEADLY_SIGNALS else (0, None)

    def catch_throws(self, symbol: str, type_name: str) -> int:
        point = self.target.BreakpointCreateByName(symbol)
        point.SetScriptCallbackFunction(f"{__package__}.stops_at_throw")
        throw_types[point.GetID()] = type_name
        return int(point.GetID())

    def missing_sources(self, count: int) -> list[str]:
        frames = [self._frame(), *map(self._thread().GetFrameAtIndex, range(count))]
        entries = (f.GetLineEntry() for f in frames if f.IsValid() and control.is_managed_frame(f))
        paths = (entry.GetFileSpec().fullpath for entry in entries if entry.GetLine())
        return [path for path in paths if path and not os.path.isfile(path)]

    def map_source(self, path: str, copy: str) -> None:
        command = f"settings append target.source-map {_quoted(path)} {_quoted(copy)}"
        control.quietly(self.target.GetDebugger(), command)


_hosts: list[LldbHost] = []


def host_for(context: Any) -> LldbHost:
    target = context.GetTarget()
    host = next((host for host in _hosts if host.target == target), None)
    if host and not (host.module and host.process_number == target.GetProcess().GetUniqueID()):
        host.session.close()
        _hosts.remove(host)
        host = None
    if not host:
        host = LldbHost(target)
        _hosts.append(host)
    if host.module_count != target.GetNumModules():
        host.module_count = target.GetNumModules()
        host.session.modules_changed()
    host.context = context
    return host


def after_stop(context: Any) -> list[str]:
    """At a throw, selects the frame that threw. Returns lines for the user."""
    host, thread, lines = host_for(context), context.GetThread(), []
    session = host.session
    at_breakpoint = thread.GetStopReason() == lldb.eStopReasonBreakpoint
    numbers = map(thread.GetStopReasonDataAtIndex, range(0, thread.GetStopReasonDataCount(), 2))
    if at_breakpoint and any(number in throw_types for number in numbers):
        lines.append(session.describe_throw())
        with contextlib.suppress(Refusal):
            for level in range(20):
                name, is_plumbing = session.inspector().code(thread.GetFrameAtIndex(level).pc - 1)
                if name and not is_plumbing:
                    host.context = lldb.SBExecutionContext(thread.SetSelectedFrame(level))
                    break
    return lines + session.sources.provide()
