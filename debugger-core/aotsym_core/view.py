"""A value as the user thinks of it: a summary, and children that are read on demand."""

from __future__ import annotations

import enum
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from .errors import Unreadable
from .host import Value


class Shape(enum.Enum):
    FIELDS = enum.auto()  # the children's names matter
    TUPLE = enum.auto()
    ITEMS = enum.auto()  # they are named [0], [1] and so on
    ENTRIES = enum.auto()  # they have keys


class Child(NamedTuple):
    name: str
    value: Value
    key: Value | None = None


class Children(NamedTuple):
    total: int
    at: Callable[[int], Child]  # may raise Unreadable

    def __add__(self, other: Children) -> Children:  # type: ignore[override]
        return Children(
            self.total + other.total,
            lambda i: self.at(i) if i < self.total else other.at(i - self.total),
        )


def listed(children: Sequence[Child]) -> Children:
    return Children(len(children), children.__getitem__)


def scanned(total: int, children: Iterator[Child]) -> Children:
    """For a collection that can only be walked from its start."""
    seen: list[Child] = []

    def at(index: int) -> Child:
        while len(seen) <= index:
            child = next(children, None)
            if child is None:
                raise Unreadable(f"only {len(seen)} of {total} items can be read")
            seen.append(child)
        return seen[index]

    return Children(total, at)


class View:
    def __init__(
        self,
        summary: str,
        children: Children | None = None,
        shape: Shape = Shape.FIELDS,
        plain: object = None,
    ) -> None:
        self.summary = summary  # empty for a struct, whose fields say it all
        self.children = children or listed([])
        self.shape = shape
        self.plain = plain  # an integer, a truth value or a text, for use as an index or a key
        self.items = self.children  # without the fields that a class adds to a collection
        self.bounds: list[range] = []  # of an array of several dimensions
        # Of a dictionary, if it can tell quickly: the entries that may have a given key.
        self.candidates: Callable[[View], Iterator[Child] | None] | None = None
        self.has_own_equality = False  # of a dictionary: keys that look different may be equal
        self.properties: dict[str, int] = {}  # such as Count
        self.address: int | None = None  # of the object, if it is one
        self.failure: str | None = None  # why the value cannot be shown, which the summary says too

    @property
    def is_collection(self) -> bool:
        return self.shape is Shape.ITEMS or bool({"Count", "Length"} & self.properties.keys())


def failed(reason: object) -> View:
    view = View(f"<{reason}>")
    view.failure = str(reason)
    return view
