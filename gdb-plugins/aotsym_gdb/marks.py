"""Marks the frames of a backtrace that are not on the stack, as `aotsym stack` does."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import gdb  # type: ignore[import]
from gdb.FrameDecorator import FrameDecorator  # type: ignore[import]

from . import modules

_MARKS = {gdb.INLINE_FRAME: " [inlined]", gdb.TAILCALL_FRAME: " [tail call]"}


def variables(frame: Any) -> Iterator[Any]:
    """The symbols of its parameters and locals, innermost first. Those of a method that it was
    inlined into are not its own."""
    try:
        block = frame.block()
    except RuntimeError:  # code without symbols
        return
    while block and not (block.is_static or block.is_global):
        yield from (symbol for symbol in block if symbol.is_variable or symbol.is_argument)
        block = None if block.function else block.superblock


class Local:
    """gdb's own wrapper takes other arguments in each version."""

    def __init__(self, symbol: Any) -> None:
        self._symbol = symbol

    def symbol(self) -> Any:
        return self._symbol

    def value(self) -> None:
        """So that gdb reads it."""


class MarkedFrame(FrameDecorator):  # type: ignore[misc]
    """Where gdb's own decorator prints a frame otherwise than a plain backtrace, this mends it."""

    def function(self) -> Any:
        frame, name = self.inferior_frame(), super().function()
        module = modules.managed_module()
        is_managed = module and any(frame.pc() - 1 in code for code in module.code)
        return name + _MARKS.get(frame.type(), "") if is_managed and isinstance(name, str) else name

    def address(self) -> int | None:
        frame = self.inferior_frame()
        newer = frame.newer()
        is_implied = (
            newer.type() == gdb.INLINE_FRAME if newer else frame.find_sal().pc == frame.pc()
        )
        return None if is_implied else int(frame.pc())

    def line(self) -> int | None:
        return super().line() or None

    def frame_locals(self) -> list[Local]:
        found = variables(self.inferior_frame())
        return [Local(symbol) for symbol in found if not symbol.is_argument]


class MarkFilter:
    name = "aotsym"
    priority = 0
    enabled = True

    def filter(self, frames: Iterable[Any]) -> Iterable[Any]:
        return map(MarkedFrame, frames)
