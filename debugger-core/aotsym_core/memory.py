"""Typed reads of the target's memory, which may hold garbage."""

from __future__ import annotations

import struct
from collections.abc import Callable

from . import names
from .errors import Unreadable
from .host import Field, Host, Kind, Type, Value

POINTER_SIZE = 8

# A MethodTable starts with its flags, its objects' base size, its base class or element type, and
# the numbers of its virtual slots and interfaces. Those follow the header, and then optional parts.
_TABLE_HEADER = struct.Struct("<IIQHHI")
_IS_BUILT_AT_RUN_TIME = 0x00080000
_FIRST_REFERENCE_ELEMENT_TYPE, _LAST_REFERENCE_ELEMENT_TYPE = 0x14, 0x18
_MOST_OPTIONAL_PARTS = 10
_IS_FAT_POINTER = 2


class Memory:
    def __init__(
        self, host: Host, type_name: Callable[[int], str | None], is_moving: Callable[[], bool]
    ) -> None:
        self.host = host
        self._type_name = type_name
        self._is_moving = is_moving
        self._types: dict[int, tuple[str, Type | None]] = {}  # by MethodTable

    def read(self, address: int, size: int) -> bytes:
        if size == 0:
            return b""
        data = self.host.read(address, size) if 0 <= address <= 2**64 - size else None
        if data is None:
            raise Unreadable(f"cannot read memory at {address:#x}")
        return data

    def word(self, address: int) -> int:
        return int.from_bytes(self.read(address, POINTER_SIZE), "little")

    def code_behind(self, pointer: int) -> int:
        """A pointer to shared generic code leads to a pair: its address, and its type arguments."""
        return self.word(pointer - _IS_FAT_POINTER) if pointer & _IS_FAT_POINTER else pointer

    def bytes_of(self, value: Value) -> bytes:
        if value.data is not None:
            return value.data
        assert value.address is not None
        return self.read(value.address, value.type.size)

    def number(self, value: Value, *path: str) -> int:
        """An integer, pointer or reference, which `path` may lead to as for `get`."""
        value = self.get(value, *path)
        is_signed = value.type.kind is Kind.SIGNED
        return int.from_bytes(self.bytes_of(value), "little", signed=is_signed)

    def get(self, value: Value, *path: str) -> Value:
        """Follows fields, and the references on the way. `a|b` is whichever of two there is."""
        for step in path:
            if value.type.kind is Kind.REFERENCE:
                value = self.object_at(self.number(value))[1]
            found = next(filter(None, map(value.type.field, step.split("|"))), None)
            if not found:
                raise Unreadable(f"{value.type.name} has no field {step.split('|')[0]}")
            value = member(value, found)
        return value

    def find_type(self, name: str) -> Type | None:
        """By its C# name."""
        return self.host.find_type("char16_t" if name == "char" else names.to_debugger(name))

    def object_at(self, address: int) -> tuple[str, Value]:
        """The name of an object's run-time type, and the object as that type. For a box it is the
        value inside."""
        name, type_ = self.type_of(self.method_table(address))
        if type_ is None:
            raise Unreadable(f"the symbols do not describe {name}")
        return name, Value(type_, address if type_.is_class else address + POINTER_SIZE)

    def method_table(self, address: int) -> int:
        if address == 0:
            raise Unreadable("null")
        if self._is_moving():
            raise Unreadable("a garbage collection is moving objects")
        table = self.word(address) & ~7  # the collector borrows the low bits
        if address % POINTER_SIZE or not self.is_type(table):
            raise Unreadable(f"no object at {address:#x}")
        return table

    def is_type(self, table: int) -> bool:
        return table in self._types or bool(self._type_name(table))

    def type_of(self, table: int) -> tuple[str, Type | None]:
        if table not in self._types:
            name = self._type_name(table) or "?"
            self._types[table] = name, self.find_type(name) or self._template_of(table, name)
        return self._types[table]

    def ancestry(self, address: int) -> list[str]:
        """The names of an object's class and base classes."""
        table, found = self.method_table(address), list[str]()
        while len(found) < 200 and (name := self._type_name(table)):
            found.append(name)
            table = _TABLE_HEADER.unpack(self.read(table, _TABLE_HEADER.size))[2]
        return found

    def _template_of(self, table: int, name: str) -> Type | None:
        """A type that was built at run time has the layout of the shared one that it was copied
        from. The pointer to that comes two or more words after the one to its definition."""
        flags, size, related, slots, interfaces, _ = _TABLE_HEADER.unpack(
            self.read(table, _TABLE_HEADER.size)
        )
        if not flags & _IS_BUILT_AT_RUN_TIME:
            return None
        if name.endswith("]"):
            element_type = self.word(related) >> 26 & 31
            holds_references = (
                _FIRST_REFERENCE_ELEMENT_TYPE <= element_type <= _LAST_REFERENCE_ELEMENT_TYPE
            )
            is_vector = size == 3 * POINTER_SIZE
            return self.find_type("object[]") if holds_references and is_vector else None

        start = table + _TABLE_HEADER.size + POINTER_SIZE * (slots + interfaces)
        relatives = []
        for index in range(_MOST_OPTIONAL_PARTS):
            other = self.word(start + POINTER_SIZE * index)
            other_name = self._type_name(other)
            if other_name and names.definition(other_name) == names.definition(name):
                relatives.append((index, other, other_name))
                if index >= relatives[0][0] + 2 and self.word(other) >> 32 == size:
                    return self.find_type(other_name)
        return None


def member(value: Value, field: Field) -> Value:
    address = None if value.address is None else value.address + field.offset
    if value.data is None or field.type.kind is Kind.ELEMENTS:
        return Value(field.type, address)
    return Value(field.type, address, value.data[field.offset : field.offset + field.type.size])
