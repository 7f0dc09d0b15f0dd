"""The text of `dotnet print`. Its size is bounded whatever the objects link to."""

from __future__ import annotations

from collections.abc import Callable

from .decoder import Decoder
from .errors import Refusal
from .view import Child, Shape, View

PAGE_SIZE = 100
TEXT_LIMIT = 10_000  # characters of a string that is asked for itself
_LINE_DEPTH, _LINE_CHILDREN, _LINE_VALUES = 3, 10, 24


def _label(decoder: Decoder, child: Child, spell: Callable[[View], str]) -> str:
    if child.key is None:
        return child.name
    key = decoder.view(child.key)
    if key.address and key.children.total:
        return f"[{key.summary} at {key.address:#x}]"
    return f"[{spell(key)}]"


def label(decoder: Decoder, child: Child) -> str:
    """Its name, or its key in brackets."""
    return _label(decoder, child, lambda key: line(decoder, key))


def line(decoder: Decoder, view: View) -> str:
    """A value on one line, with as much of its contents as fits."""
    budget = _LINE_VALUES

    def spell(view: View, around: tuple[int | None, ...]) -> str:
        nonlocal budget
        if not view.children.total:
            return view.summary
        items, inside = [], (*around, view.address)
        is_open = len(around) < _LINE_DEPTH and not (view.address and view.address in around)
        try:
            for index in range(min(view.children.total, _LINE_CHILDREN) if is_open else 0):
                if budget == 0:
                    break
                budget -= 1
                child = view.children.at(index)
                text = spell(decoder.view(child.value, 80), inside)
                if view.shape in (Shape.FIELDS, Shape.ENTRIES):
                    text = f"{_label(decoder, child, lambda key: spell(key, inside))} = {text}"
                items.append(text)
            if len(items) < view.children.total:
                items.append("...")
        except Refusal as reason:
            items.append(f"<{reason}>")
        if view.shape is Shape.TUPLE and not view.summary:
            return f"({', '.join(items)})"
        return f"{view.summary} {{{', '.join(items)}}}".lstrip()

    return spell(view, ())


def page(decoder: Decoder, view: View, expression: str, wanted: range | None = None) -> str:
    """An object or a collection with a line for each child. A small struct takes one line."""
    children = view.children if wanted is None else view.items
    if wanted is None and not (view.summary and children.total):
        text = line(decoder, view)
        if not children.total or (len(text) <= 100 and "..." not in text):
            return text + "\n"
    heading = view.summary or "struct"
    lines = [f"{heading} at {view.address:#x}" if view.address else heading]
    if wanted is None:
        wanted = range(min(children.total, PAGE_SIZE) if view.is_collection else children.total)
        stop = children.total
    else:
        stop, wanted = wanted.stop, wanted[: 100 * PAGE_SIZE]
    try:
        for index in wanted:
            child = children.at(index)
            lines.append(f"  {label(decoder, child)} = {line(decoder, decoder.view(child.value))}")
        if wanted.stop < stop:
            more = f"{expression}[{wanted.stop}..{min(wanted.stop + PAGE_SIZE, stop)}]"
            lines.append(f"  ... {stop - wanted.stop} more; next: dotnet print {more}")
    except Refusal as reason:
        lines.append(f"  <{reason}>")
    return "\n".join(lines) + "\n"
