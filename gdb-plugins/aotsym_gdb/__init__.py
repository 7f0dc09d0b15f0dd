"""The gdb side of the extension. Until a NativeAOT module is loaded it only adds the `dotnet`
command, and the modules that decode values are not read before they are needed."""

from __future__ import annotations

from typing import Any

import aotsym_core.runtime  # noqa: F401  (while its folder is on the path)
import gdb  # type: ignore[import]

from . import control, modules


class DotnetCommand(gdb.Command):  # type: ignore[misc]
    """Inspect a .NET NativeAOT program: values, stacks, threads, exceptions and the heap.
    `dotnet help` lists the commands."""

    def __init__(self) -> None:
        super().__init__("dotnet", gdb.COMMAND_DATA)

    def invoke(self, line: str, _from_tty: bool) -> None:
        from aotsym_core import commands
        from aotsym_core.errors import Refusal

        from .host import current_session

        self.dont_repeat()
        try:
            gdb.write(commands.run(current_session(), line))
        except (Refusal, gdb.error) as reason:
            raise gdb.GdbError(str(reason)) from None

    def complete(self, text: str, word: str | None) -> Any:
        from aotsym_core.commands import COMMANDS

        if " " in text.lstrip():
            return gdb.COMPLETE_EXPRESSION
        return [name for name in COMMANDS if name.startswith(word or "")]


def find_printer(value: Any) -> Any:
    if not modules.managed_module():
        return None
    from .printers import printer_for

    return printer_for(value)


find_printer.name = "aotsym"  # type: ignore[attr-defined]
find_printer.enabled = True  # type: ignore[attr-defined]

if gdb.host_charset() in ("ANSI_X3.4-1968", "ASCII"):  # in which gdb would decode names and paths
    control.quietly("set host-charset UTF-8")
DotnetCommand()
gdb.pretty_printers.append(find_printer)
modules.watch()
control.watch()
