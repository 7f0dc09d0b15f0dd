"""Writes plain values as C# does. The text is safe for a terminal."""

from __future__ import annotations

import math
import struct
from datetime import date

from .errors import Unreadable

TICKS_PER_SECOND = 10_000_000
TICKS_PER_DAY = 86_400 * TICKS_PER_SECOND
_ESCAPES = {"\0": "\\0", "\t": "\\t", "\n": "\\n", "\r": "\\r"}


def _escape(character: str) -> str:
    code = ord(character)
    return _ESCAPES.get(character) or (f"\\u{code:04X}" if code < 0x10000 else f"\\U{code:08X}")


def printable(text: str) -> str:
    return (
        text if text.isprintable() else "".join(c if c.isprintable() else _escape(c) for c in text)
    )


def quoted(text: str, quote: str = '"') -> str:
    return quote + printable(text.replace("\\", "\\\\").replace(quote, "\\" + quote)) + quote


def floating(data: bytes) -> str:
    """The fewest digits that read back as the same number."""
    layout = {2: "<e", 4: "<f", 8: "<d"}[len(data)]
    (number,) = struct.unpack(layout, data)
    if math.isnan(number):
        return "NaN"
    if math.isinf(number):
        return "Infinity" if number > 0 else "-Infinity"
    for digits in range(1, 18):
        rounded = float(f"{number:.{digits}g}")
        try:
            if struct.pack(layout, rounded) == data:
                break
        except OverflowError:  # rounded up beyond the type's range
            continue
    return repr(rounded).removesuffix(".0").upper()


def enumeration(number: int, size: int, enumerators: list[tuple[str, int]]) -> str:
    """A name, several joined by `|`, or the number.

    The DWARF has no [Flags], so an enum counts as flags when each of its values is made of its
    single bits, unless they simply count up through 3."""
    mask = (1 << 8 * size) - 1
    named = {value & mask: name for name, value in reversed(enumerators)}
    rest = number & mask
    if rest in named:
        return named[rest]
    bits = sum(value for value in named if value & (value - 1) == 0)
    counts_up = 3 in named and max(named) - min(named) + 1 == len(named)
    if rest and not counts_up and all(value & ~bits == 0 or value == mask for value in named):
        chosen = []
        for value in sorted(named, reverse=True):
            if value and value & rest == value:
                chosen.append(named[value])
                rest &= ~value
        if not rest:
            return " | ".join(reversed(chosen))
    return str(number)


def decimal(flags: int, magnitude: int) -> str:
    scale = flags >> 16 & 0xFF
    if flags & 0x7F00FFFF or scale > 28:
        raise Unreadable("not a valid decimal")
    digits = str(magnitude).rjust(scale + 1, "0")
    text = f"{digits[:-scale]}.{digits[-scale:]}" if scale else digits
    return "-" + text if flags & 0x80000000 and magnitude else text


def day(number: int) -> str:
    if not 0 <= number < date.max.toordinal():
        raise Unreadable("not a valid date")
    return date.fromordinal(number + 1).isoformat()


def clock(ticks: int) -> str:
    if not 0 <= ticks < TICKS_PER_DAY:
        raise Unreadable("not a valid time")
    seconds, fraction = divmod(ticks, TICKS_PER_SECOND)
    text = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return f"{text}.{fraction:07}".rstrip("0") if fraction else text


def moment(ticks: int) -> str:
    days, rest = divmod(ticks, TICKS_PER_DAY)
    return f"{day(days)}T{clock(rest)}"


def duration(ticks: int) -> str:
    days, rest = divmod(abs(ticks), TICKS_PER_DAY)
    return ("-" if ticks < 0 else "") + (f"{days}." if days else "") + clock(rest)
