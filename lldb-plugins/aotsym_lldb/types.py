"""lldb's types and values as the core's, and back."""

from __future__ import annotations

from typing import Any

import lldb  # type: ignore[import]
from aotsym_core.host import Field, Kind, Type, Value

_CLASS_KINDS = {
    lldb.eTypeClassEnumeration: Kind.ENUM,
    lldb.eTypeClassPointer: Kind.POINTER,
    lldb.eTypeClassReference: Kind.REFERENCE,
    lldb.eTypeClassStruct: Kind.STRUCT,
    lldb.eTypeClassClass: Kind.STRUCT,
    lldb.eTypeClassArray: Kind.ELEMENTS,
}
_BASIC_KINDS = {
    lldb.eBasicTypeBool: Kind.BOOL,
    lldb.eBasicTypeChar16: Kind.CHAR,
    lldb.eBasicTypeFloat: Kind.FLOAT,
    lldb.eBasicTypeDouble: Kind.FLOAT,
}


def _kind_of(native: Any) -> Kind:
    kind = _CLASS_KINDS.get(native.GetTypeClass()) or _BASIC_KINDS.get(native.GetBasicType())
    flags = native.GetTypeFlags()
    if kind or not flags & lldb.eTypeIsInteger:
        return kind or Kind.OTHER
    is_sbyte = native.GetName() == "char"  # which on arm64 lldb takes for unsigned
    return Kind.SIGNED if is_sbyte or flags & lldb.eTypeIsSigned else Kind.UNSIGNED


class Types:
    """Keeps one wrapper for each class, so that its parts are read once."""

    def __init__(self) -> None:
        self._by_name: dict[str, LldbType] = {}

    def wrap(self, native: Any) -> LldbType:
        if native.GetTypeClass() != lldb.eTypeClassStruct:
            return LldbType(native.GetCanonicalType(), self)
        name = native.GetName()
        if name not in self._by_name:
            self._by_name[name] = LldbType(native, self)
        return self._by_name[name]

    def value(self, native: Any) -> Value | None:
        """None if it has no location."""
        native = native.GetNonSyntheticValue()
        type_, address = self.wrap(native.GetType()), native.GetLoadAddress()
        # For a value in a register, lldb gives the value as the address.
        in_memory = address != lldb.LLDB_INVALID_ADDRESS and (native.location or "").startswith(
            "0x"
        )
        if in_memory and type_.kind is not Kind.REFERENCE:
            return Value(type_, address)
        error = lldb.SBError()
        data = native.GetError().Success() and native.GetData().ReadRawData(error, 0, type_.size)
        return Value(type_, None, data) if data else None


class LldbType(Type):
    def __init__(self, native: Any, types: Types) -> None:
        super().__init__(native, native.GetName() or "", _kind_of(native))
        self.types = types

    def read_size(self) -> int:
        return int(self.native.GetByteSize())

    def read_target(self) -> Type | None:
        target = {
            Kind.STRUCT: lambda: self.native.GetDirectBaseClassAtIndex(0).GetType(),
            Kind.POINTER: self.native.GetPointeeType,
            Kind.REFERENCE: self.native.GetDereferencedType,
            Kind.ELEMENTS: self.native.GetArrayElementType,
            Kind.ENUM: self.native.GetEnumerationIntegerType,
        }.get(self.kind, lldb.SBType)()
        return self.types.wrap(target) if target.IsValid() else None

    def read_fields(self) -> list[Field]:
        return [
            Field(field.GetName() or "", field.GetOffsetInBytes(), self.types.wrap(field.GetType()))
            for field in self.native.fields
        ]

    def static_type(self, name: str) -> str | None:
        if not hasattr(self.native, "GetStaticFieldWithName"):  # before lldb 19
            return None
        field = self.native.GetStaticFieldWithName(name)
        return field.GetType().GetName() if field.IsValid() else None

    def enumerators(self) -> list[tuple[str, int]]:
        return [(m.GetName(), m.GetValueAsSigned()) for m in self.native.GetEnumMembers()]

    def reference(self) -> Type:
        return self.types.wrap(self.native.GetReferenceType())


def to_native(parent: Any, name: str, value: Value) -> Any:
    if value.address is not None:
        return parent.CreateValueFromAddress(name, value.address, value.type.native)
    data = lldb.SBData()
    data.SetDataWithOwnership(lldb.SBError(), value.data, lldb.eByteOrderLittle, 8)
    return parent.CreateValueFromData(name, data, value.type.native)
