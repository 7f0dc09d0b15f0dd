"""Turns any value into its view. The framework's types are in the tables of other modules."""

from __future__ import annotations

from collections.abc import Callable

from . import containers, facts, framework, members, names, spelling
from .errors import Refusal
from .host import Kind, Type, Value
from .memory import Memory, member
from .reading import Reading
from .view import Child, Shape, View, failed, listed

KNOWN_TYPES: dict[str, Callable[[Reading], View]] = {**containers.VIEWS, **framework.VIEWS}
_MOST_RAW_BYTES = 64


def is_known_struct(type_: Type) -> bool:
    is_known = type_.kind is Kind.STRUCT and names.definition(type_.name) in KNOWN_TYPES
    return is_known or type_.is_raw


def holds_object(type_: Type) -> bool:
    """Whether it is an object, or leads to one through references or a pointer."""
    while type_.kind in (Kind.REFERENCE, Kind.POINTER) and type_.target:
        if type_.kind is Kind.POINTER:
            return type_.target.is_class
        type_ = type_.target
    return type_.is_class


class Decoder:
    def __init__(self, memory: Memory, code_name: Callable[[int], str | None]) -> None:
        self.memory = memory
        self.code_name = code_name

    def view(self, value: Value, text_limit: int = 200) -> View:
        """Never fails: the summary of an unreadable value is the reason."""
        try:
            return self._decode(value, text_limit)
        except Refusal as reason:
            return failed(reason)

    def resolve(self, value: Value) -> tuple[str, Value, int | None] | None:
        """Looks through references and boxes. Gives the run-time type's name, the value as that
        type and the address of its object; or None for null."""
        for _ in range(3):  # a `ref` to a reference is the longest chain
            type_, target = value.type, value.type.target
            if type_.is_class and value.address is not None:
                return (*self.memory.object_at(value.address), value.address)
            is_this = type_.kind is Kind.POINTER and target is not None and target.is_class
            if target is None or not (type_.kind is Kind.REFERENCE or is_this):
                break
            address = self.memory.number(value)
            if address == 0:
                return None
            value = Value(target, address)
        return value.type.name, value, None

    def _decode(self, value: Value, text_limit: int) -> View:
        resolved = self.resolve(value)
        if resolved is None:
            return View("null")
        name, value, address = resolved
        if value.type.is_raw:
            return self._raw(value)
        if value.type.kind is not Kind.STRUCT:
            return self._scalar(value)
        view = self._composite(Reading(self, value, spelling.printable(name), text_limit))
        if address is not None:
            view.address = address
            view.summary = view.summary or spelling.printable(name)
        return view

    def _composite(self, reading: Reading) -> View:
        value, added = reading.value, list[Child]()
        if containers.is_inline_array(value.type):
            return containers.inline_array(reading)
        for owner in value.type.lineage:
            known = KNOWN_TYPES.get(names.definition(owner.name))
            if known:
                if owner.name != "System.Array":  # else a derived class's field could hide its own
                    reading.value = value._replace(type=owner)
                view = known(reading)
                if added:
                    view.children = view.children + listed(added)
                    view.shape = Shape.ENTRIES if view.shape is Shape.ENTRIES else Shape.FIELDS
                return view
            added[:0] = [
                Child(
                    spelling.printable(members.label(value.type, owner, field)),
                    member(value, field),
                )
                for field in owner.fields
                if field.name not in facts.OBJECT_METHOD_TABLE.split("|")
            ]
        return View("" if added or value.type.is_class else "{}", listed(added))

    def _raw(self, value: Value) -> View:
        data = self.memory.bytes_of(value)
        shown = data[:_MOST_RAW_BYTES].hex(" ") + (" ..." if data[_MOST_RAW_BYTES:] else "")
        return View(f"<shared code, raw bytes: {shown}>")

    def _scalar(self, value: Value) -> View:
        type_ = value.type
        if type_.kind in (Kind.ELEMENTS, Kind.OTHER):
            return failed(f"no value of type {type_.name}")
        if type_.kind is Kind.FLOAT:
            if type_.size not in (2, 4, 8):
                return failed(f"no value of type {type_.name}")
            return View(spelling.floating(self.memory.bytes_of(value)))
        number = self.memory.number(value)
        if type_.kind is Kind.BOOL:
            return View("true" if number else "false", plain=bool(number))
        if type_.kind is Kind.CHAR:
            return View(spelling.quoted(chr(number & 0xFFFF), "'"), plain=chr(number & 0xFFFF))
        if type_.kind is Kind.ENUM:
            if type_.target and type_.target.kind is Kind.SIGNED:
                number = int.from_bytes(self.memory.bytes_of(value), "little", signed=True)
            text = spelling.enumeration(number, type_.size, type_.enumerators())
            return View(spelling.printable(text), plain=number)
        if type_.kind in (Kind.POINTER, Kind.REFERENCE):
            return View(f"{number:#x}" if number else "null", plain=number)
        return View(str(number), plain=number)
