"""Pretty-printers, for `print`, backtraces and front ends."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import gdb  # type: ignore[import]
from aotsym_core.decoder import holds_object
from aotsym_core.errors import Refusal
from aotsym_core.host import Kind, Type, Value
from aotsym_core.view import Shape, View

from .host import GdbHost, current_host
from .types import to_native

# gdb prints children within children until `print max-depth`, which for objects that link to each
# other would never end. So one value opens objects only this deep, and only so many in all.
_MOST_DEPTH, _MOST_OPENED = 3, 100


class Printer:
    def __init__(self, view: View) -> None:
        self.view = view

    def to_string(self) -> str | None:
        charset = gdb.target_charset()
        return self.view.summary.encode(charset, "backslashreplace").decode(charset) or None


class ParentPrinter(Printer):
    """gdb prints a child before it asks for the next, whereas a front end opens it later. So a
    value is nested in another's output just when that one is still waiting at it."""

    latest: ParentPrinter | None = None  # to have handed out a child

    def __init__(self, view: View, value: Value) -> None:
        super().__init__(view)
        self.identity = value.type.name, view.address or value.address
        self.parent = ParentPrinter.latest
        self.waiting_at: object = None
        self.turn = self.parent and self.parent.waiting_at
        self.around: list[ParentPrinter] = []
        self.opened = 0

    def display_hint(self) -> str | None:
        return {Shape.ITEMS: "array", Shape.ENTRIES: "map"}.get(self.view.shape)

    def _may_open(self) -> bool:
        parent = self.parent
        is_nested = parent and self.turn and parent.waiting_at is self.turn
        self.around = [*parent.around, parent] if parent and is_nested else []
        self.opened = 0
        if not self.around or not self.view.summary:  # a struct's fields lie within it
            return True
        self.around[0].opened += 1
        return (
            sum(bool(outer.view.summary) for outer in self.around) < _MOST_DEPTH
            and self.around[0].opened <= _MOST_OPENED
            and all(outer.identity != self.identity for outer in self.around)
        )

    def _hand_out(self, name: str, value: Value) -> Iterator[tuple[str, Any]]:
        ParentPrinter.latest, self.waiting_at = self, object()
        try:
            yield name, to_native(value)
        finally:
            self.waiting_at = None

    def children(self) -> Iterator[tuple[str, Any]]:
        if not self._may_open():
            return
        for index in range(self.view.children.total):
            try:
                child = self.view.children.at(index)
            except Refusal as reason:
                if self.view.shape is Shape.ENTRIES:
                    yield f"key{index}", "..."
                yield f"[{index}]", f"<{reason}>"
                return
            if child.key:
                yield from self._hand_out(f"key{index}", child.key)
            elif self.view.shape is Shape.ENTRIES:
                yield f"key{index}", child.name
            yield from self._hand_out(child.name, child.value)


def _is_ours(host: GdbHost, type_: Type) -> bool:
    if holds_object(type_):
        return True
    if type_.kind is Kind.REFERENCE and type_.target:
        return _is_ours(host, type_.target)
    if type_.kind is not Kind.STRUCT and gdb.print_options().get("format"):  # as in print/x
        return False
    if type_.kind in (Kind.STRUCT, Kind.ENUM):
        return bool(type_.name) and host.is_managed(type_.native.name)
    return type_.name in ("byte", "sbyte", "char16_t", "float", "double") and _in_managed_frame()


def _in_managed_frame() -> bool:
    table = gdb.selected_frame().find_sal().symtab
    return bool(table and (table.producer or "").startswith("NetRuntime"))


def printer_for(native: Any) -> Printer | None:
    host = current_host()
    try:
        if native.type.objfile is not host.objfile or not _is_ours(
            host, host.types.wrap(native.type)
        ):
            return None
        host.session.inspector()
        value = host.types.value(native)
    except (gdb.error, Refusal):
        return None
    view = host.session.decoder.view(value, gdb.parameter("print elements") or 1 << 20)
    if value.type.kind is Kind.POINTER and view.address:
        view.summary = f"{view.address:#x} {view.summary}"
    return ParentPrinter(view, value) if view.children.total else Printer(view)
