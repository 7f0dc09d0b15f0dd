"""Which field a member's name means. dwarfgen/passes/members.c writes the marks that are read here.

As in C#, the declared type of a value decides, except for a virtual property."""

from __future__ import annotations

from . import names
from .errors import RunsCode
from .host import Field, Type

_VIRTUAL = "__virtual_"


def computes(owner: Type, name: str) -> bool:
    """Whether this very class has a property of that name whose value is in no field."""
    has_own_field = any(field.name == f"<{name}>k__BackingField" for field in owner.fields)
    return has_own_field or owner.has_mark(f"__computed_{name}") or owner.has_mark(name)


def _first_in(lineage: list[Type], name: str) -> Field | None:
    for owner in lineage:
        for field in owner.fields:
            if field.name in (name, names.in_symbols(name), _VIRTUAL + name):
                return field
        if computes(owner, name):
            raise RunsCode(f"{owner.name}.{name}")
    return None


def _as_declared(actual: Type, declared: Type | None) -> list[Type]:
    """The lineage of `actual` from the class that `declared` stands for. In shared code that has
    other type arguments. An interface is no part of it."""
    lineage = actual.lineage[-len(declared.lineage) :] if declared else []
    is_base = declared and names.definition(lineage[0].name) == names.definition(declared.name)
    return lineage if is_base else []


def find(actual: Type, declared: Type | None, name: str) -> Field | None:
    """What the declared type lacks is taken from the run-time type. Refuses a property that
    computes its value."""
    field = _first_in(_as_declared(actual, declared), name)
    return field if field and field.name != _VIRTUAL + name else _first_in(actual.lineage, name)


def is_declared(actual: Type, name: str) -> bool:
    """Whether a field or a mark in the class or its bases has that name."""
    try:
        return _first_in(actual.lineage, name) is not None
    except RunsCode:
        return True


def label(actual: Type, owner: Type, field: Field) -> str:
    """A field's name in a listing: with its class's, if a derived class hides or overrides it."""
    name = field.name.removeprefix(_VIRTUAL)
    try:
        is_visible = owner is actual or _first_in(actual.lineage, name) is field
    except RunsCode:
        is_visible = False
    return name if is_visible else f"{names.parts(owner.name)[-1]}.{name}"
