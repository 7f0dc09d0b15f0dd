"""Parses the C# paths of `dotnet print`, such as `order.Items[i].Name` and `map["one"]`."""

from __future__ import annotations

import re
from typing import NamedTuple, Union

from .errors import Refusal

MOST_NESTING = 32

_NAME = re.compile(r"@?((?:[^\W\d]|<(?=[\w.]*>\w))(?:\w|(?<=[\w<])>(?=\w))*)")
_NUMBER = re.compile(r"(-?)(0[xX][0-9a-fA-F_]{1,40}|[0-9][0-9_]{0,40})[uUlL]{0,2}(?!\w)")
_TEXT = re.compile(r'"((?:[^"\\]|\\.)*)"' r"|'((?:[^'\\]|\\.)+)'")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4}|.)")
_ESCAPED = dict(zip("0abefnrtv\\\"'", "\0\a\b\x1b\f\n\r\t\v\\\"'"))  # noqa: B905


class FromEnd(NamedTuple):
    distance: Argument


class Range(NamedTuple):
    start: Argument | None
    stop: Argument | None


class Literal(NamedTuple):
    value: int | str | bool


class Path(NamedTuple):
    steps: list[
        str | list[Argument]
    ]  # a name, or what is between brackets. A name or an address is first


Argument = Union[Literal, Path, FromEnd, Range]  # noqa: UP007


def _unescape(match: re.Match[str]) -> str:
    if len(match[1]) > 1:
        return chr(int(match[1][1:], 16))
    if match[1] not in _ESCAPED:
        raise Refusal(f"unknown escape \\{match[1]}")
    return _ESCAPED[match[1]]


class _Parser:
    def __init__(self, text: str) -> None:
        self.text, self.pos, self.depth = text, 0, 0

    def skip_spaces(self) -> None:
        while self.text[self.pos : self.pos + 1].isspace():
            self.pos += 1

    def is_at(self, *symbols: str) -> bool:
        self.skip_spaces()
        return self.text.startswith(symbols, self.pos)

    def take(self, symbol: str) -> bool:
        is_there = self.is_at(symbol)
        self.pos += len(symbol) if is_there else 0
        return is_there

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        self.skip_spaces()
        found = pattern.match(self.text, self.pos)
        self.pos = found.end() if found else self.pos
        return found

    def refuse(self, wanted: str) -> Refusal:
        rest = self.text[self.pos :][:30]
        return Refusal(
            f"expected {wanted} {f'at `{rest}`' if rest else 'at the end'}; "
            "`dotnet print` takes names, fields and indexes, and runs no code"
        )

    def name(self) -> str:
        """With its type arguments, spelled as the symbols have them."""
        found = self.match(_NAME)
        if not found:
            raise self.refuse("a name")
        start, depth = self.pos, 0
        while depth or (self.pos == start and self.text.startswith("<", start)):
            if self.pos == len(self.text):
                raise self.refuse("`>`")
            depth += {"<": 1, ">": -1}.get(self.text[self.pos], 0)
            self.pos += 1
        return found[1] + "".join(self.text[start : self.pos].split()).replace(",", ", ")

    def path(self, first: str) -> Path:
        self.depth += 1
        if self.depth > MOST_NESTING:
            raise Refusal(f"brackets nest at most {MOST_NESTING} deep")
        steps: list[str | list[Argument]] = [first]
        while not self.is_at(".."):
            if self.take(".") or self.take("->"):
                steps.append(self.name())
            elif self.take("["):
                arguments = [self.argument()]
                while self.take(","):
                    arguments.append(self.argument())
                if not self.take("]"):
                    raise self.refuse("`]`")
                steps.append(arguments)
            else:
                break
        self.depth -= 1
        return Path(steps)

    def argument(self) -> Argument:
        start = None if self.is_at("..") else self.index()
        if start is not None and not self.is_at(".."):
            return start
        self.take("..")
        return Range(start, None if self.is_at("]") else self.index())

    def index(self) -> Argument:
        return FromEnd(self.operand()) if self.take("^") else self.operand()

    def operand(self) -> Literal | Path:
        if number := self.match(_NUMBER):
            digits = number[2].replace("_", "").lower()
            magnitude = int(digits[2:] or "0", 16) if digits.startswith("0x") else int(digits)
            if not number[1] and self.is_at(".", "[") and not self.is_at(".."):
                return self.path(f"{magnitude:#x}")
            return Literal(-magnitude if number[1] else magnitude)
        if text := self.match(_TEXT):
            decoded = _ESCAPE.sub(_unescape, text[2] or text[1])
            units = decoded.encode("utf-16-le", "surrogatepass")  # joins the halves of a pair
            return Literal(units.decode("utf-16-le", "surrogatepass"))
        path = self.path(self.name())
        return Literal(path.steps == ["true"]) if path.steps in (["true"], ["false"]) else path


def parse(text: str) -> Literal | Path:
    parser = _Parser(text)
    result = parser.operand()
    parser.skip_spaces()
    if parser.pos < len(text):
        raise parser.refuse("`.` or `[`")
    return result
