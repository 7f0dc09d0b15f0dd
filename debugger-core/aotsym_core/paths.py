"""Follows a parsed C# path through the frame's variables, statics, fields and collections."""

from __future__ import annotations

import contextlib
import os
from typing import NamedTuple

from . import names, spelling
from .errors import OptimizedOut, Refusal
from .host import Kind, Value
from .render import TEXT_LIMIT
from .session import Session
from .syntax import Argument, FromEnd, Literal, Path, Range
from .view import Shape, View

MOST_KEYS = 100_000  # that are decoded one by one, since the target's own hashing cannot be run


class Unknown(Refusal):
    """The first name of a path means nothing here."""


class Found(NamedTuple):
    value: Value | None  # None for what is computed, such as a count
    view: View
    wanted: range | None = None  # of the items, after `[1..3]`


def _constant(plain: int | str | bool) -> Found:
    text = spelling.quoted(plain) if isinstance(plain, str) else str(plain).lower()
    return Found(None, View(text, plain=plain))


class Evaluator:
    def __init__(self, session: Session) -> None:
        self.session, self.decoder = session, session.decoder
        self.caveat: str | None = None  # of the first value on the way that has one

    def found(self, value: Value) -> Found:
        self.caveat = self.caveat or value.caveat
        return Found(value, self.decoder.view(value, TEXT_LIMIT))

    def evaluate(self, path: Argument) -> Found:
        if isinstance(path, Literal):
            return _constant(path.value)
        if not isinstance(path, Path):
            raise Refusal("`^` and `..` apply only to arrays and lists")
        value, used = self.root(path)
        found, so_far = self.found(value), ".".join(map(str, path.steps[:used]))
        for step in path.steps[used:]:
            if found.view.failure:
                raise Refusal(f"{so_far}: {found.view.failure}")
            if self.caveat and found.view.summary == "null":
                raise Refusal(f"{so_far} is null, but {self.caveat}")
            if found.wanted is not None:
                raise Refusal("a range must come last")
            if isinstance(step, str):
                found, so_far = self.member(found, step, so_far), f"{so_far}.{step}"
            else:
                found, so_far = self.element(found, step, so_far), f"{so_far}[...]"
        return found

    def root(self, path: Path) -> tuple[Value, int]:
        """The variable or static that a path starts with, and how many names that takes."""
        words = []
        for step in path.steps:
            if not isinstance(step, str):
                break
            words.append(step)
        if words[0].startswith("0x"):
            return self.session.reference_to(int(words[0], 16) % 2**64), 1
        value = self.variable(words[0]) or self.of_own_class(words[0])
        if value:
            return value, 1
        for count in range(1, len(words)):
            value = self.static(".".join(words[:count]), words[count])
            if value:
                return value, count + 1
        what = f"static field {'.'.join(words)}" if words[1:] else "field of that name"
        raise Unknown(f"no variable {words[0]} here, and no {what} in the symbols")

    def variable(self, name: str) -> Value | None:
        value = self.session.host.variable(names.in_symbols(name)) or self.session.host.variable(
            name
        )
        target = value.type.target if value and value.type.kind is Kind.POINTER else None
        if value and name == "this" and target and target.kind is Kind.STRUCT:
            return value._replace(type=target.reference())  # also for a struct's
        return value

    def of_own_class(self, name: str) -> Value | None:
        """A field of `this`, or a static of a class around the frame's method."""
        with contextlib.suppress(OptimizedOut):
            this = self.variable("this")
            if this and (value := self.session.member_of(this, View(""), name)):
                return value
        scopes = names.parts(self.session.host.method_name())
        for count in reversed(range(1, len(scopes))):
            for static in self.session.statics(".".join(scopes[:count]), name):
                return self.session.value_of(static)
        return None

    def static(self, owner: str, name: str) -> Value | None:
        """Of types with the same short name, the one nearest to the frame's method."""
        method = names.parts(self.session.host.method_name())
        statics = self.session.statics(owner, name) or self.session.statics(owner, name, True)
        nearness = [len(os.path.commonprefix([method, names.parts(s.owner)])) for s in statics]
        nearest = [static for i, static in enumerate(statics) if nearness[i] == max(nearness)]
        if len(nearest) > 1:
            raise Refusal(f"{owner} could be {' or '.join(sorted(s.owner for s in nearest)[:5])}")
        return self.session.value_of(nearest[0]) if nearest else None

    def member(self, found: Found, name: str, so_far: str) -> Found:
        view = found.view
        if name in view.properties:
            return _constant(view.properties[name])
        holder = found.value
        resolved = self.decoder.resolve(holder) if holder else None
        if resolved and names.definition(resolved[0]) == "System.Nullable":
            holder = self.session.memory.get(resolved[1], "value")
            if view.properties["HasValue"] and name == "Value":
                return self.found(holder)
            resolved = self.decoder.resolve(holder) if view.properties["HasValue"] else None
        if found.value and not resolved:
            raise Refusal(f"{so_far} is null")
        if resolved and resolved[1].type.is_raw:
            raise Refusal(f"the type of {so_far} is unknown, since several methods share this code")
        value = self.session.member_of(holder, view, name) if holder and resolved else None
        if not value:
            raise Refusal(
                f"{resolved[0] if resolved else so_far} has no field {name}; "
                "properties that run code cannot be read"
            )
        return self.found(value)

    def element(self, found: Found, arguments: list[Argument], so_far: str) -> Found:
        view = found.view
        if view.summary == "null":
            raise Refusal(f"{so_far} is null")
        if not view.is_collection:
            raise Refusal(f"{so_far} cannot be indexed")
        first, whole = arguments[0], range(view.items.total)
        if isinstance(first, Range) and len(arguments) == 1:
            start = self.position(first.start, whole) if first.start else 0
            stop = self.position(first.stop, whole) if first.stop else len(whole)
            if not 0 <= start <= stop <= len(whole):
                raise Refusal(f"{start}..{stop} is outside the {len(whole)} items of {so_far}")
            return Found(found.value, view, range(start, stop))
        bounds = view.bounds or [whole]
        if len(arguments) != len(bounds):
            raise Refusal(f"{so_far} takes {len(bounds)} index{'es' if bounds[1:] else ''}")
        if view.shape is Shape.ENTRIES:
            return self.entry(view, first, so_far)
        index = 0
        for number, bound in enumerate(bounds):
            position = self.position(arguments[number], bound)
            if position not in bound:
                raise Refusal(f"index {position} is outside the {len(bound)} items of {so_far}")
            index = index * len(bound) + position - bound.start
        return self.found(view.items.at(index).value)

    def position(self, argument: Argument, bound: range) -> int:
        if isinstance(argument, FromEnd):
            return bound.stop - self.position(argument.distance, bound)
        view = self.evaluate(argument).view
        if type(view.plain) is not int:
            raise Refusal(f"an index must be an integer, not {view.summary or 'a struct'}")
        return view.plain

    def entry(self, view: View, argument: Argument, so_far: str) -> Found:
        try:
            wanted = self.evaluate(argument).view
        except Unknown:  # an enum's member, such as Status.Paid, is known by the key's own text
            assert isinstance(argument, Path)
            wanted = View(str(argument.steps[-1]))
        children, where = view.candidates(wanted) if view.candidates else None, ""
        if children is None:
            children = map(view.items.at, range(min(view.items.total, MOST_KEYS)))
            where = f" among its first {MOST_KEYS}" if view.items.total > MOST_KEYS else ""
        for child in children:
            assert child.key
            if self.are_equal(self.decoder.view(child.key, TEXT_LIMIT), wanted):
                return self.found(child.value)
        key = wanted.summary or "like that"
        if view.has_own_equality:
            raise Refusal(
                f"{so_far} has no key that is exactly {key}{where}; "
                "its comparer may take another as equal, but cannot be run"
            )
        raise Refusal(f"{so_far} has no key {key}{where}")

    def are_equal(self, a: View, b: View) -> bool:
        """Numbers and texts by value, structs by their fields, and other objects by identity."""
        if a.plain is not None and b.plain is not None:
            return a.plain == b.plain
        if a.address or b.address:
            return a.address == b.address
        if a.failure or a.summary != b.summary or a.children.total != b.children.total:
            return False
        return all(
            self.are_equal(*(self.decoder.view(v.children.at(i).value, TEXT_LIMIT) for v in (a, b)))
            for i in range(a.children.total)
        )
