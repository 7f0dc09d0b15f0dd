"""gdb's types and values as the core's, and back."""

from __future__ import annotations

import struct
from functools import cached_property
from typing import Any

import gdb  # type: ignore[import]
from aotsym_core.host import Field, Kind, Type, Value

_KINDS = {
    gdb.TYPE_CODE_FLT: Kind.FLOAT,
    gdb.TYPE_CODE_BOOL: Kind.BOOL,
    gdb.TYPE_CODE_ENUM: Kind.ENUM,
    gdb.TYPE_CODE_PTR: Kind.POINTER,
    gdb.TYPE_CODE_REF: Kind.REFERENCE,
    gdb.TYPE_CODE_STRUCT: Kind.STRUCT,
    gdb.TYPE_CODE_ARRAY: Kind.ELEMENTS,
}


def _kind_of(native: Any) -> Kind:
    if native.code not in (gdb.TYPE_CODE_INT, gdb.TYPE_CODE_CHAR):
        return _KINDS.get(native.code, Kind.OTHER)
    if native.name == "char16_t":
        return Kind.CHAR
    return Kind.SIGNED if native.is_signed else Kind.UNSIGNED


class Types:
    """Keeps one wrapper for each type of the managed module, so that its parts are read once."""

    def __init__(self) -> None:
        self._by_name: dict[str, GdbType] = {}

    def wrap(self, native: Any) -> GdbType:
        if native.code != gdb.TYPE_CODE_STRUCT or not native.name:
            return GdbType(native.strip_typedefs(), self)
        if native.name not in self._by_name:
            self._by_name[native.name] = GdbType(native.strip_typedefs(), self)
        return self._by_name[native.name]

    def value(self, native: Any) -> Value:
        """Raises gdb.error if part of it is optimised out."""
        type_ = self.wrap(native.type)
        if type_.kind is not Kind.REFERENCE and native.address is not None:
            return Value(type_, int(native.address))
        return Value(type_, None, _bytes_of(native))


class GdbType(Type):
    def __init__(self, native: Any, types: Types) -> None:
        super().__init__(native, native.name or "", _kind_of(native))
        self.types = types

    def read_size(self) -> int:
        return int(self.native.sizeof or 0)

    def read_target(self) -> Type | None:
        if self.kind is Kind.STRUCT:
            bases = (field.type for field in self.native.fields() if field.is_base_class)
            return next(map(self.types.wrap, bases), None)
        if self.kind in (Kind.POINTER, Kind.REFERENCE, Kind.ELEMENTS, Kind.ENUM):
            try:
                return self.types.wrap(self.native.target())
            except RuntimeError:  # an enum that does not say
                return None
        return None

    def read_fields(self) -> list[Field]:
        return [
            Field(field.name or "", field.bitpos // 8, self.types.wrap(field.type))
            for field in _instance_fields(self.native)
        ]

    @cached_property
    def _statics(self) -> dict[str, Any]:
        fields = self.native.fields() if self.kind is Kind.STRUCT else []
        return {field.name: field.type for field in fields if not hasattr(field, "bitpos")}

    def static_type(self, name: str) -> str | None:
        return self._statics[name].name if name in self._statics else None

    def enumerators(self) -> list[tuple[str, int]]:
        return [(field.name.rpartition("::")[2], field.enumval) for field in self.native.fields()]

    def reference(self) -> Type:
        return self.types.wrap(self.native.reference())


def _instance_fields(native: Any) -> list[Any]:
    return [f for f in native.fields() if hasattr(f, "bitpos") and not f.is_base_class]


def _bytes_of(value: Any) -> bytes:
    """gdb 13 does not give the bytes of a value that is in registers."""
    type_ = value.type.strip_typedefs()
    if type_.code == gdb.TYPE_CODE_STRUCT:
        data = bytearray(type_.sizeof or 0)
        for field in _instance_fields(type_):
            part = _bytes_of(value[field])
            data[field.bitpos // 8 : field.bitpos // 8 + len(part)] = part
        return bytes(data)
    if type_.code == gdb.TYPE_CODE_ARRAY:
        return b"".join(_bytes_of(value[index]) for index in range(type_.range()[1] + 1))
    if type_.code == gdb.TYPE_CODE_FLT:
        return struct.pack("<f" if type_.sizeof == 4 else "<d", float(value))
    if type_.code == gdb.TYPE_CODE_REF and value.address is None:
        raise gdb.error("value has been optimized out")
    number = int(value.address if type_.code == gdb.TYPE_CODE_REF else value)
    return (number % (1 << 8 * int(type_.sizeof))).to_bytes(type_.sizeof, "little")


def to_native(value: Value) -> Any:
    if value.address is None:
        return gdb.Value(value.data, value.type.native)
    native = value.type.native
    try:
        return gdb.Value(value.address).cast(native.pointer()).dereference()
    except gdb.MemoryError:  # gdb looked for the length of a string or an array that is not there
        return gdb.Value(gdb.selected_inferior().read_memory(value.address, native.sizeof), native)
