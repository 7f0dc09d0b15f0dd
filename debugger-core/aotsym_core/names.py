"""Type names: as C# spells them, and as the debuggers do, which take the program for C++."""

from __future__ import annotations

import re

_BRACKETS = {"<": 1, "(": 1, "[": 1, ">": -1, ")": -1, "]": -1}


def parts(name: str) -> list[str]:
    """Splits at the dots that are outside brackets."""
    found, depth, start = [], 0, 0
    for index, character in enumerate(name):
        depth += _BRACKETS.get(character, 0)
        if character == "." and depth == 0:
            found.append(name[start:index])
            start = index + 1
    return [*found, name[start:]]


def from_debugger(name: str) -> str:
    return re.sub(r" (?=[\[>*])", "", name.replace("::", "."))


def to_debugger(name: str) -> str:
    """An array or a nullable type is in no namespace: its dots are part of its own name."""
    return name if name.endswith(("]", "?")) else "::".join(parts(name))


def in_symbols(name: str) -> str:
    """A variable's or field's name there. gdb would take two of them for types."""
    return name + "_" if name in ("signed", "unsigned") else name


def definition(name: str) -> str:
    """Without type arguments, and with one name for all arrays, tuples and nullable types."""
    if name.endswith("]"):
        return "System.Array"
    if name.endswith("?"):
        return "System.Nullable"
    if name.startswith("("):
        return "System.ValueTuple"
    return ".".join(part[:1] + part[1:].partition("<")[0] for part in parts(name))


def short(name: str) -> str:
    """Without the namespace, if the type is the framework's."""
    return parts(name)[-1] if name.startswith("System.") else name
