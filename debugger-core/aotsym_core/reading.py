"""What the view of a framework type is made from."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, Protocol

from . import facts, names, spelling
from .errors import Unreadable
from .host import Type, Value
from .memory import Memory
from .view import View


class Decoding(Protocol):
    """What a view may ask of the decoder that runs it; see `decoder.Decoder`."""

    memory: Memory

    @property
    def code_name(self) -> Callable[[int], str | None]: ...

    def view(self, value: Value, text_limit: int) -> View: ...

    def resolve(self, value: Value) -> tuple[str, Value, int | None] | None: ...


class Run(NamedTuple):
    """Elements in a row, whose first and last bytes can be read."""

    element: Type
    address: int
    length: int

    def at(self, index: int) -> Value:
        return Value(self.element, self.address + index * self.element.size)

    def part(self, start: int, length: int) -> Run:
        if start < 0 or length < 0 or start + length > self.length:
            raise Unreadable(f"damaged: {length} items in an array of {self.length}")
        return Run(self.element, self.address + start * self.element.size, length)


class Reading:
    """One struct or object of a known type. Paths are those of `Memory.get`."""

    def __init__(self, decoder: Decoding, value: Value, name: str, text_limit: int) -> None:
        self.decoder, self.memory = decoder, decoder.memory
        self.value = value
        self.actual = value.type  # while `value` is read as one of its base classes
        self.full_name, self.name = name, names.short(name)
        self.text_limit = text_limit  # in characters

    def get(self, *path: str) -> Value:
        return self.memory.get(self.value, *path)

    def number(self, *path: str) -> int:
        return self.memory.number(self.value, *path)

    def run(self, element: Type | None, address: int | None, length: int) -> Run:
        if element is None or not element.size or address is None:
            raise Unreadable(f"the symbols do not describe the items of {self.name}")
        if length < 0:
            raise Unreadable(f"damaged: a length of {length}")
        if length:
            self.memory.read(address, 1)
            try:
                self.memory.read(address + length * element.size - 1, 1)
            except Unreadable:
                raise Unreadable(f"damaged: {length} items do not fit in memory") from None
        return Run(element, address, length)

    def elements(self, holder: Value) -> Run:
        """Of an array or a string, or of the one that `holder` refers to."""
        if not holder.type.is_class:
            holder = self.memory.object_at(self.memory.number(holder))[1]
        is_string = holder.type.name == "string"
        data = self.memory.get(holder, facts.STRING_TEXT if is_string else "Data")
        length = self.memory.number(holder, facts.STRING_LENGTH if is_string else "Length")
        return self.run(data.type.target, data.address, length)

    def characters(self, run: Run) -> bytes:
        """As many as are shown."""
        return self.memory.read(run.address, 2 * min(run.length, self.text_limit))

    def text(self, utf16: bytes, length: int) -> View:
        text = utf16[: 2 * self.text_limit].decode("utf-16-le", "surrogatepass")
        if length <= self.text_limit:
            view = View(spelling.quoted(text), plain=text)
        else:
            view = View(f"{spelling.quoted(text)}... ({length} characters)")
        view.properties["Length"] = length
        return view
