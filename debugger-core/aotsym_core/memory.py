"""Typed reads of the target's memory, which may hold garbage."""

from __future__ import annotations

from typing import Protocol

from . import names
from .errors import Unreadable
from .host import Field, Host, Kind, Type, Value

POINTER_SIZE = 8

_IS_FAT_POINTER = 2


class Runtime(Protocol):
    """What the shared library knows of a MethodTable, and of the collector."""

    def type_name(self, table: int) -> str | None: ...

    def base_type(self, table: int) -> int: ...

    def template_name(self, table: int) -> str | None:
        """For a type that was built at run time, the type whose layout it shares."""

    def is_moving(self) -> bool: ...


class Memory:
    def __init__(self, host: Host, runtime: Runtime) -> None:
        self.host = host
        self._runtime = runtime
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
        """Follows fields, and the references on the way. Each step is as for `field_of`."""
        for step in path:
            if value.type.kind is Kind.REFERENCE:
                value = self.object_at(self.number(value))[1]
            value = member(value, field_of(value.type, step))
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
        if self._runtime.is_moving():
            raise Unreadable("a garbage collection is moving objects")
        table = self.word(address) & ~7  # the collector borrows the low bits
        if address % POINTER_SIZE or not self.is_type(table):
            raise Unreadable(f"no object at {address:#x}")
        return table

    def is_type(self, table: int) -> bool:
        return table in self._types or bool(self._runtime.type_name(table))

    def type_of(self, table: int) -> tuple[str, Type | None]:
        if table not in self._types:
            name = self._runtime.type_name(table) or "?"
            self._types[table] = name, self.find_type(name) or self._template_of(table)
        return self._types[table]

    def ancestry(self, address: int) -> list[str]:
        """The names of an object's class and base classes."""
        table, found = self.method_table(address), list[str]()
        while len(found) < 200 and (name := self._runtime.type_name(table)):
            found.append(name)
            table = self._runtime.base_type(table)
        return found

    def _template_of(self, table: int) -> Type | None:
        name = self._runtime.template_name(table)
        return self.find_type(name) if name else None


def field_of(type_: Type, spellings: str) -> Field:
    """`a|b` is whichever of two there is, as in `facts`."""
    found = next(filter(None, map(type_.field, spellings.split("|"))), None)
    if not found:
        raise Unreadable(f"{type_.name} has no field {spellings.split('|')[0]}")
    return found


def member(value: Value, field: Field) -> Value:
    address = None if value.address is None else value.address + field.offset
    if value.data is None or field.type.kind is Kind.ELEMENTS:
        return Value(field.type, address)
    return Value(field.type, address, value.data[field.offset : field.offset + field.type.size])
