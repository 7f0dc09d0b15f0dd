"""Which of the program space's files holds managed code, and where the files are loaded.

gdb's Python has no sections, so this reads the maintenance commands, which work on any target."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

import gdb  # type: ignore[import]
from aotsym_core.runtime import MANAGED_SECTION


class ManagedModule(NamedTuple):
    objfile: Any  # with the symbols: the separate file, if gdb found one
    code: list[range]  # of all NativeAOT modules


generation = 0  # rises when a file is loaded, moved or dropped
_known: dict[Any, ManagedModule | None] = {}


def _changed(_event: Any) -> None:
    global generation
    generation += 1
    _known.clear()


def watch() -> None:
    for name in ("new_objfile", "free_objfile", "clear_objfiles", "exited"):
        getattr(gdb.events, name).connect(_changed)


def _find_managed() -> ManagedModule | None:
    if not gdb.objfiles():
        return None
    listing = gdb.execute(f"maint info sections -all-objects {MANAGED_SECTION}", to_string=True)
    found = re.findall(r"`(.*)',\s+file type .*\n *\[\d+\] +(\w+)->(\w+)", listing)
    paths = {path for path, _, _ in found}
    holders = [objfile for objfile in gdb.objfiles() if objfile.filename in paths]
    if not holders:
        return None
    symbols = next((objfile for objfile in holders if objfile.owner), holders[0])
    return ManagedModule(symbols, [range(int(start, 16), int(end, 16)) for _, start, end in found])


def managed_module() -> ManagedModule | None:
    space = gdb.current_progspace()
    if space not in _known:
        _known[space] = _find_managed()
    return _known[space]


def biases() -> list[tuple[str, int]]:
    """Each file's path, and how far it is from the addresses that it has on disk."""
    listing = gdb.execute("maint info target-sections", to_string=True)
    found = re.findall(r"From '(.*)', file type .*\n *\[\d+\] +(\w+)->.*\n *Start: (\w+)", listing)
    return [(path, int(start, 16) - int(vaddr, 16)) for path, vaddr, start in found]


def symbol_address(name: str) -> int:
    """Of an ELF symbol, or zero."""
    try:
        listing = gdb.execute(f"info address {name}", to_string=True)
    except gdb.error:
        return 0
    found = re.search(r" (0x[0-9a-f]+)", listing)
    return int(found[1], 16) if found else 0
