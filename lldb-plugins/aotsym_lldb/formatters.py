"""Summaries and synthetic children, for `frame variable`, `p` and lldb-dap."""

from __future__ import annotations

from typing import Any

import lldb  # type: ignore[import]
from aotsym_core import render
from aotsym_core.decoder import holds_object, is_known_struct
from aotsym_core.errors import Refusal
from aotsym_core.host import Kind, Value
from aotsym_core.view import Child, View

from .host import LldbHost, host_for
from .types import Types, to_native

_TEXT_LIMIT = 1024  # as lldb's own


def is_managed(native: Any) -> bool:
    """Other structs and enums are left to lldb, which shows them well."""
    type_ = Types().wrap(native)
    return holds_object(type_) or is_known_struct(type_)


def _host_of(native: Any) -> LldbHost:
    frame = native.GetFrame()
    return host_for(lldb.SBExecutionContext(frame if frame.IsValid() else native.GetTarget()))


def _decode(native: Any) -> tuple[Value | None, View]:
    host = _host_of(native)
    try:
        host.session.inspector()
        value = host.value_of(native)
    except Refusal:  # lldb then shows what it would have
        return None, View("")
    return value, host.session.decoder.view(value, _TEXT_LIMIT)


def summary_of(native: Any) -> str:
    return _decode(native)[1].summary


class ChildProvider:
    def __init__(self, native: Any) -> None:
        self.native = native
        self._decoded: tuple[Value | None, View] | None = None
        self.unlisted: list[Child] = []  # numbered after the others

    def update(self) -> bool:
        self._decoded, self.unlisted = None, []
        return False

    @property
    def decoded(self) -> tuple[Value | None, View]:
        """lldb may ask whether there are children before its first update."""
        self._decoded = self._decoded or _decode(self.native)
        return self._decoded

    @property
    def view(self) -> View:
        return self.decoded[1]

    @property
    def is_absent(self) -> bool:
        return bool(self.native.GetError().Fail())

    def has_children(self) -> bool:
        return self.view.children.total > 0

    def num_children(self) -> int:
        return self.view.children.total

    def get_child_index(self, name: str) -> int:
        """A path may also name the fields that are not listed, and statics."""
        if self.is_absent:
            return 0
        if name.startswith("[") and name[1:-1].isdecimal():
            return int(name[1:-1])
        (whole, view), session = self.decoded, _host_of(self.native).session
        try:
            value = whole and session.member_of(whole, view, name)
        except Refusal:
            return -1
        if not value or value.caveat:  # for which lldb has no room
            return -1
        self.unlisted.append(Child(name, value))
        return self.view.children.total + len(self.unlisted) - 1

    def get_child_at_index(self, index: int) -> Any:
        if self.is_absent:  # so is any member, which lldb would otherwise say does not exist
            return self.native
        children, decoder = self.view.children, _host_of(self.native).session.decoder
        if not 0 <= index < children.total + len(self.unlisted):
            return None
        try:
            listed = index < children.total
            child = children.at(index) if listed else self.unlisted[index - children.total]
        except Refusal:
            return None
        name = render.label(decoder, child)
        if child.key and name[1:-1].isdecimal():  # to lldb, `map[7]` is the child at that position
            name = f"[{index}] key {name[1:-1]}"
        native = to_native(self.native, name, child.value)
        if child.value.type.size == 1 and child.value.type.kind in (Kind.SIGNED, Kind.UNSIGNED):
            is_signed = child.value.type.kind is Kind.SIGNED  # lldb takes bytes for characters
            native.SetFormat(lldb.eFormatDecimal if is_signed else lldb.eFormatUnsigned)
        return native
