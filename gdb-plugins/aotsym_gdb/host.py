"""gdb's current inferior, as the core's host."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from typing import Any

import gdb  # type: ignore[import]
from aotsym_core.errors import OptimizedOut, Refusal
from aotsym_core.host import REGISTER_NAMES, Host, Module, Thread, Type, Value
from aotsym_core.session import Session

from . import control, modules
from .marks import variables
from .types import Types


def frames(count: int) -> Iterator[Any]:
    frame = gdb.newest_frame()
    while frame and frame.level() < count:
        yield frame
        frame = frame.older()


def _quoted(path: str) -> str:
    return '"' + path.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _register(frame: Any, name: str) -> int | None:
    try:
        return int(frame.read_register(name)) % 2**64
    except gdb.error:
        return None


class GdbHost(Host):
    def __init__(self, inferior: Any, objfile: Any) -> None:
        self.inferior, self.objfile, self.pid = inferior, objfile, inferior.pid
        self.generation = modules.generation
        self.types = Types()
        self.session = Session(self)
        self._is_managed: dict[str, bool] = {}

    def architecture(self) -> str:
        return "arm64" if self.inferior.architecture().name() == "aarch64" else "x64"

    def process_id(self) -> int:
        return int(self.inferior.pid)

    def symbol_file(self) -> str | None:
        return str(self.objfile.filename) if self.objfile else None

    def modules(self) -> list[Module]:
        return [Module(path, bias) for path, bias in modules.biases()]

    def read(self, address: int, size: int) -> bytes | None:
        try:
            return bytes(self.inferior.read_memory(address, size))
        except (gdb.error, OverflowError):
            return None

    def _type_symbol(self, name: str) -> Any:
        return self.objfile.lookup_global_symbol(name, gdb.SYMBOL_STRUCT_DOMAIN)

    def find_type(self, name: str) -> Type | None:
        try:
            symbol = self._type_symbol(name)
            return self.types.wrap(symbol.type if symbol else gdb.lookup_type(name))
        except gdb.error:
            return None

    def is_managed(self, name: str) -> bool:
        """Whether the struct or enum of this name is not the native runtime's."""
        if name not in self._is_managed:
            symbol = self._type_symbol(name)
            producer = symbol and symbol.symtab and symbol.symtab.producer
            self._is_managed[name] = (producer or "").startswith("NetRuntime, rewritten")
        return self._is_managed[name]

    def variable(self, name: str) -> Value | None:
        frame = gdb.selected_frame()
        found = (symbol for symbol in variables(frame) if symbol.name == name)
        return next((self._value_of(symbol, frame) for symbol in found), None)

    def _value_of(self, symbol: Any, frame: Any) -> Value:
        try:
            return self.types.value(symbol.value(frame))
        except gdb.MemoryError as error:
            raise Refusal(f"{symbol.name}: {error}") from None
        except gdb.error:
            raise OptimizedOut(symbol.name) from None

    def method_name(self) -> str:
        return gdb.selected_frame().name() or ""

    def thread(self) -> Thread:
        try:
            thread, frame = gdb.selected_thread(), gdb.newest_frame()
        except gdb.error as error:  # it is running
            raise Refusal(error) from None
        registers = [_register(frame, name) for name in REGISTER_NAMES[self.architecture()]]
        return Thread(thread.ptid[1] or thread.ptid[2] or thread.ptid[0], frame.pc(), registers)

    def threads(self) -> list[Thread]:
        selected, frame, found = gdb.selected_thread(), gdb.selected_frame(), []
        try:
            for thread in sorted(self.inferior.threads(), key=lambda thread: int(thread.num)):
                with contextlib.suppress(gdb.error, Refusal):
                    thread.switch()
                    found.append(self.thread())
        finally:
            selected.switch()
            frame.select()
        return found

    def signal(self) -> tuple[int, int | None]:
        number, address = control.signal_details()
        return (number, address) if number in control.DEADLY_SIGNALS else (0, None)

    def catch_throws(self, symbol: str, type_name: str) -> int:
        return int(control.ThrowBreakpoint(symbol, type_name).number)

    def missing_sources(self, count: int) -> list[str]:
        if not self.inferior.pid:
            return []
        places = (frame.find_sal() for frame in (gdb.selected_frame(), *frames(count)))
        tables = (place.symtab for place in places if place.symtab and place.line)
        return [
            table.filename
            for table in tables
            if (table.producer or "").startswith("NetRuntime")
            and not os.path.isfile(table.fullname())
        ]

    def map_source(self, path: str, copy: str) -> None:
        control.quietly(f"set substitute-path {_quoted(path)} {_quoted(copy)}")


_hosts: dict[int, GdbHost] = {}  # by the inferior's number


def current_host() -> GdbHost:
    inferior, module = gdb.selected_inferior(), modules.managed_module()
    objfile = module.objfile if module else None
    host = _hosts.get(inferior.num)
    if not host or host.objfile is not objfile or host.pid != inferior.pid:
        if host:
            host.session.close()
        host = _hosts[inferior.num] = GdbHost(inferior, objfile)
    if host.generation != modules.generation:
        host.generation = modules.generation
        host.session.modules_changed()
    return host


def current_session() -> Session:
    return current_host().session
