"""One debugged program: what has been learnt about it, until its process or modules change."""

from __future__ import annotations

import contextlib
from typing import Any

from . import library, members
from .decoder import Decoder
from .errors import Refusal, Unreadable
from .host import Host, Kind, Module, Type, Value
from .library import Inspector
from .memory import Memory, member
from .sources import Sources
from .view import View


class Session:
    def __init__(self, host: Host) -> None:
        self.host = host
        self.memory = Memory(host, self)
        self.decoder = Decoder(self.memory, lambda address: self.inspector().code(address)[0])
        self.sources = Sources(host)
        self._inspector: Inspector | None = None
        self._modules: list[Module] = []
        self._are_modules_stale = True
        self.moving_count = 0  # the address of the collector's count, or zero if that is unknown

    def close(self) -> None:
        if self._inspector:
            self._inspector.close()
        self._inspector = None

    def modules_changed(self) -> None:
        self._are_modules_stale = True

    def inspector(self) -> Inspector:
        """Good for names. For anything else use `stopped`."""
        if self._inspector and not self._are_modules_stale:
            return self._inspector
        symbol_file = self.host.symbol_file()
        if symbol_file is None:
            raise Refusal("no .NET NativeAOT program is loaded")
        problem = library.symbols_problem(symbol_file)
        if problem:
            raise Refusal(problem)
        if not self.host.process_id():
            raise Refusal("the program is not running")
        modules = self.host.modules()
        if not set(self._modules) <= set(modules):
            self.close()
        self._inspector = self._inspector or Inspector(self.host)
        self._modules = modules
        self._inspector.load(modules, symbol_file)
        self.moving_count = self._inspector.call("moving_count")
        self._are_modules_stale = False
        return self._inspector

    def stopped(self, all_threads: bool = False) -> tuple[Inspector, int]:
        """The inspector, told of the present state, and the selected thread's id."""
        inspector, thread = self.inspector(), self.host.thread()
        if all_threads:
            inspector.begin_stop(self.host.threads(), thread.id, *self.host.signal())
        else:
            inspector.begin_stop([thread])
        return inspector, thread.id

    def _ask_about_type(self, function: str, table: int) -> Any:
        inspector = self.inspector()
        inspector.begin_stop([])  # the type may be newer than the cached pages
        return inspector.call(function, table)

    def type_name(self, table: int) -> str | None:
        name: str | None = self._ask_about_type("type_name", table)
        return name

    def base_type(self, table: int) -> int:
        return int(self._ask_about_type("base_type", table))

    def template_name(self, table: int) -> str | None:
        name: str | None = self._ask_about_type("template_name", table)
        return name

    def is_moving(self) -> bool:
        self.inspector()
        return bool(self.moving_count) and any(self.host.read(self.moving_count, 4) or b"")

    def _known_type(self, name: str) -> Type:
        type_ = self.memory.find_type(name)
        if type_ is None:
            raise Refusal(f"the symbols do not describe {name}")
        return type_

    def reference_to(self, address: int) -> Value:
        self.inspector()
        return Value(self._known_type("object").reference(), None, address.to_bytes(8, "little"))

    def statics(self, owner: str, name: str, is_suffix: bool = False) -> list[library.Static]:
        inspector, thread_id = self.stopped()
        return inspector.statics(owner, is_suffix, name, thread_id)

    def value_of(self, static: library.Static) -> Value:
        if not static.address:
            raise Refusal(static.problem)
        if static.is_reference:
            type_ = (self.memory.find_type(static.type) or self._known_type("object")).reference()
        else:
            type_ = self._known_type(static.type)
        caveat = None
        if self._is_uninitialized(static.owner):
            caveat = f"the initializer of {static.owner} has not finished"
        return Value(type_, static.address, caveat=caveat)

    def _is_uninitialized(self, owner: str) -> bool:
        """See dwarfgen/passes/initializers.c."""
        for mark in self.statics(owner, "__pending_initializer"):
            with contextlib.suppress(Unreadable):
                code = self.memory.code_behind(self.memory.word(mark.address))
                return "..cctor" in (self.inspector().code(code)[0] or "")
        return False

    def member_of(self, value: Value, view: View, name: str) -> Value | None:
        """A field, else a child of the view, else a static."""
        resolved = self.decoder.resolve(value)
        if resolved is None or resolved[1].type.kind is not Kind.STRUCT:
            return None
        declared, value = value.type, resolved[1]
        while declared.kind in (Kind.REFERENCE, Kind.POINTER) and declared.target:
            declared = declared.target
        if field := members.find(value.type, declared, name):
            return member(value, field)
        for child in map(view.children.at, range(0 if view.is_collection else view.children.total)):
            if child.name == name:
                return child.value
        found = (static for t in value.type.lineage for static in self.statics(t.name, name))
        return next(map(self.value_of, found), None)

    def current_exception(self) -> int:
        inspector, thread_id = self.stopped()
        address = int(inspector.call("current_exception", thread_id))
        if not address and (problem := inspector.call("exception_problem")):
            raise Refusal(problem)
        return address

    def is_throwing(self, type_name: str) -> bool:
        """Whether the thread's exception is of a type, or derives from it. The namespace may be
        left out. True if that cannot be told, so that no throw is missed."""
        try:
            ancestry = self.memory.ancestry(self.current_exception()) if type_name else [""]
        except Refusal:
            return True
        return any(f".{name}".endswith(f".{type_name}") for name in ancestry)

    def describe_throw(self) -> str:
        try:
            return (
                f"Thrown: {self.decoder.view(self.reference_to(self.current_exception())).summary}"
            )
        except Refusal as reason:
            return f"Thrown: <{reason}>"

    def hijacked_return(self, sp: int) -> int:
        """The return address that the collector has taken from a stack, or zero. This asks the
        debugger for no frame, so that its unwinder may call it."""
        try:
            inspector = self.inspector()
        except Refusal:
            return 0
        inspector.begin_stop([])
        return int(inspector.call("hijacked_return", sp))
