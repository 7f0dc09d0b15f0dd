"""Views of strings, arrays and collections."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

from . import facts
from .errors import Unreadable
from .host import Field, Kind, Type, Value
from .memory import POINTER_SIZE, field_of, member
from .reading import Reading, Run
from .view import Child, Children, Shape, View, scanned

_CHUNK_SIZE = 1 << 16  # of one read, in bytes
_MOST_BUILDER_CHUNKS = 300_000  # of 8,000 characters each, which is more than a builder can hold
_DEFAULT_COMPARERS = ("StringEqualityComparer", "GenericEqualityComparer", "EnumEqualityComparer")


def _counted(r: Reading, items: Children, shape: Shape, property_name: str = "Count") -> View:
    view = View(f"{r.name} ({items.total} item{'' if items.total == 1 else 's'})", items, shape)
    view.properties[property_name] = items.total
    return view


def _items(length: int, at: Callable[[int], Value]) -> Children:
    return Children(length, lambda index: Child(f"[{index}]", at(index)))


def _sequence(r: Reading, run: Run, property_name: str = "Count") -> View:
    return _counted(r, _items(run.length, run.at), Shape.ITEMS, property_name)


def _slice(r: Reading, run: Run) -> View:
    if run.element.kind is Kind.CHAR:
        return _text(r, run)
    return _sequence(r, run, "Length")


def _text(r: Reading, run: Run) -> View:
    view = r.text(r.characters(run), run.length)
    view.items = _items(run.length, run.at)
    return view


def _string(r: Reading) -> View:
    return _text(r, r.elements(r.value))


def _array(r: Reading) -> View:
    run = r.elements(r.value)
    bounds = [range(run.length)]
    if r.value.type.field("Lengths"):
        lengths, lows = r.get("Lengths"), r.get("LowerBounds")
        rank = lengths.type.size // 4
        lengths_run, lows_run = (r.run(v.type.target, v.address, rank) for v in (lengths, lows))
        starts = [r.memory.number(lows_run.at(i)) for i in range(rank)]
        bounds = [
            range(starts[i], starts[i] + r.memory.number(lengths_run.at(i))) for i in range(rank)
        ]
        if math.prod(map(len, bounds)) != run.length:
            raise Unreadable("damaged: the dimensions do not fit the length")

    def child(index: int) -> Child:
        place, rest = list[int](), index
        for bound in reversed(bounds):
            rest, step = divmod(rest, len(bound))
            place.insert(0, bound[step])
        return Child(f"[{','.join(map(str, place))}]", run.at(index))

    # As in `new int[2][]`, the outermost array's brackets are the first after the element's name.
    start = len(r.name)
    while r.name[:start].endswith("]"):
        start = r.name.rindex("[", 0, start)
    sizes = ",".join(str(len(bound)) for bound in bounds)
    summary = f"{r.name[:start]}[{sizes}{r.name[r.name.index(']', start) :]}"
    is_vector = bounds == [range(run.length)]
    view = View(summary, Children(run.length, child), Shape.ITEMS if is_vector else Shape.FIELDS)
    view.bounds = [] if is_vector else bounds
    view.properties["Length"] = run.length
    return view


def is_inline_array(type_: Type) -> bool:
    """Also the struct behind a `fixed` buffer."""
    kinds = [field.type.kind for field in type_.fields]
    return kinds == [Kind.ELEMENTS] and not type_.is_class


def inline_array(r: Reading) -> View:
    (field,) = r.value.type.fields
    if field.type.target is None or not field.type.target.size:
        raise Unreadable(f"the symbols do not describe the items of {r.name}")
    element: Type = field.type.target

    def at(index: int) -> Value:
        return member(r.value, Field("", field.offset + index * element.size, element))

    view = View("", _items(field.type.size // element.size, at), Shape.ITEMS)
    view.properties["Length"] = view.items.total
    return view


def _list(r: Reading) -> View:
    return _sequence(r, r.elements(r.get(facts.LIST_ITEMS)).part(0, r.number(facts.LIST_COUNT)))


def _stack(r: Reading) -> View:
    """From the top down, as it is enumerated."""
    run = r.elements(r.get(facts.STACK_ITEMS)).part(0, r.number(facts.STACK_COUNT))
    return _counted(r, _items(run.length, lambda i: run.at(run.length - 1 - i)), Shape.ITEMS)


def _queue(r: Reading) -> View:
    ring, head = r.elements(r.get(facts.QUEUE_ITEMS)), r.number(facts.QUEUE_HEAD)
    length = ring.part(0, r.number(facts.QUEUE_COUNT)).length
    return _counted(r, _items(length, lambda i: ring.at((head + i) % ring.length)), Shape.ITEMS)


def _immutable_array(r: Reading) -> View:
    if not r.number(facts.IMMUTABLE_ARRAY_ITEMS):
        return View("default")
    return _sequence(r, r.elements(r.get(facts.IMMUTABLE_ARRAY_ITEMS)), "Length")


def _segment(r: Reading) -> View:
    if not r.number(facts.SEGMENT_ITEMS):
        return View("default")
    return _sequence(
        r,
        r.elements(r.get(facts.SEGMENT_ITEMS)).part(
            r.number(facts.SEGMENT_START), r.number(facts.SEGMENT_COUNT)
        ),
    )


def _span(r: Reading) -> View:
    first = r.get(facts.SPAN_FIRST)
    element = first.type.target
    if element and element.is_class:  # lldb makes one of a reference to a reference
        element = element.reference()
    return _slice(r, r.run(element, r.memory.number(first), r.number(facts.SPAN_LENGTH)))


def _memory(r: Reading) -> View:
    owner, length = r.get(facts.MEMORY_OWNER), r.number(facts.MEMORY_LENGTH)
    if not r.memory.number(owner):
        return _counted(r, _items(0, lambda _: owner), Shape.ITEMS, "Length")
    name = r.memory.object_at(r.memory.number(owner))[0]
    if name != "string" and not name.endswith("]"):  # only running it would find its memory
        view = _counted(r, _items(length, lambda _: owner), Shape.FIELDS, "Length")
        view.children = view.items = Children(1, lambda _: Child("Manager", owner))
        return view
    start = r.number(facts.MEMORY_START) & 0x7FFFFFFF  # the top bit says that the array is pinned
    return _slice(r, r.elements(owner).part(start, length))


def _chunks(r: Reading, run: Run) -> Iterator[tuple[int, bytes]]:
    """The index and the bytes of as many elements as fit a read, again and again."""
    step = max(_CHUNK_SIZE // run.element.size, 1)
    for start in range(0, run.length, step):
        length = min(step, run.length - start)
        yield (
            start,
            r.memory.read(run.address + start * run.element.size, length * run.element.size),
        )


def _hashed(r: Reading, link: str, child: Callable[[int, Value], Child], shape: Shape) -> View:
    """Dictionary and HashSet keep their entries in one array. A removed one has a link below -1."""
    used, free = r.number(facts.HASH_TABLE_USED), r.number(facts.HASH_TABLE_FREE)
    if not 0 <= free <= used:
        raise Unreadable(f"damaged: {free} of {used} entries are free")
    if used == 0:
        return _counted(r, scanned(0, iter([])), shape)
    entries = r.elements(r.get(facts.HASH_TABLE_ENTRIES)).part(0, used)
    size, link_field = entries.element.size, field_of(entries.element, link)
    if size % 4:
        raise Unreadable(f"the symbols do not describe the entries of {r.name}")
    if free == 0:
        return _counted(r, Children(used, lambda i: child(i, entries.at(i))), shape)

    def live(link_index: int) -> Iterator[Value]:
        for start, data in _chunks(r, entries):
            links = memoryview(data).cast("i")[link_index :: size // 4].tolist()
            if max(links) >= -1:
                yield from (entries.at(start + i) for i, to in enumerate(links) if to >= -1)

    found = (child(i, entry) for i, entry in enumerate(live(link_field.offset // 4)))
    return _counted(r, scanned(used - free, found), shape)


def _key_test(r: Reading, type_: Type, wanted: object) -> Callable[[bytes], bool] | None:
    """For the usual keys, a test of their bytes that is much quicker than decoding each."""
    if type(wanted) is int and type_.kind in (Kind.SIGNED, Kind.UNSIGNED, Kind.ENUM):
        return (wanted % (1 << 8 * type_.size)).to_bytes(type_.size, "little").__eq__
    if isinstance(wanted, str) and type_.target and type_.target.name == "string":
        text = wanted.encode("utf-16-le", "surrogatepass")
        counted = (len(text) // 2).to_bytes(4, "little") + text

        def is_match(data: bytes) -> bool:
            address = int.from_bytes(data, "little")
            return (
                address != 0 and r.memory.host.read(address + POINTER_SIZE, len(counted)) == counted
            )

        return is_match
    return None


def _has_own_equality(r: Reading, key: Type, comparer: Value) -> bool:
    """False only for numbers and strings under the framework's ordinal comparison."""
    address = r.memory.number(comparer)
    name = r.memory.type_of(r.memory.method_table(address))[0] if address else ""
    is_ordinal = not name or (
        name.startswith("System.Collections.Generic.")
        and any(part in name for part in _DEFAULT_COMPARERS)
        and "IgnoreCase" not in name
    )
    is_string = key.target and key.target.name == "string"
    is_simple = is_string or key.kind not in (Kind.STRUCT, Kind.REFERENCE, Kind.FLOAT)
    return not (is_ordinal and is_simple)


def _dictionary(r: Reading) -> View:
    def child(index: int, entry: Value) -> Child:
        return Child(
            f"[{index}]",
            r.memory.get(entry, facts.ENTRY_VALUE),
            r.memory.get(entry, facts.ENTRY_KEY),
        )

    def candidates(key: View) -> Iterator[Child] | None:
        entries = r.elements(r.get(facts.HASH_TABLE_ENTRIES)).part(
            0, r.number(facts.HASH_TABLE_USED)
        )
        field = field_of(entries.element, facts.ENTRY_KEY)
        is_match = _key_test(r, field.type, key.plain)
        if not is_match:
            return None
        size, start, stop = entries.element.size, field.offset, field.offset + field.type.size
        found = (
            entries.at(first + at // size)
            for first, data in _chunks(r, entries)
            for at in range(0, len(data), size)
            if is_match(data[at + start : at + stop])
        )
        return (
            child(0, entry) for entry in found if r.memory.number(entry, facts.ENTRY_NEXT) >= -1
        )

    view = _hashed(r, facts.ENTRY_NEXT, child, Shape.ENTRIES)
    view.candidates = candidates if view.items.total else None
    if view.items.total:
        key = field_of(r.elements(r.get(facts.HASH_TABLE_ENTRIES)).element, facts.ENTRY_KEY)
        view.has_own_equality = _has_own_equality(r, key.type, r.get(facts.HASH_TABLE_COMPARER))
    return view


def _set(r: Reading) -> View:
    def child(index: int, entry: Value) -> Child:
        return Child(f"[{index}]", r.memory.get(entry, facts.SET_ENTRY_VALUE))

    return _hashed(r, facts.SET_ENTRY_NEXT, child, Shape.ITEMS)


def _concurrent_dictionary(r: Reading) -> View:
    """Each bucket is one reference, to a chain of nodes."""
    counts = r.elements(r.get(facts.CONCURRENT_TABLES, facts.TABLES_COUNTS))
    buckets = r.elements(r.get(facts.CONCURRENT_TABLES, facts.TABLES_BUCKETS))
    if counts.element.size != 4 or buckets.element.size != POINTER_SIZE:
        raise Unreadable("damaged: its tables hold something else")
    total = sum(sum(memoryview(data).cast("i")) for _, data in _chunks(r, counts))
    if total < 0:
        raise Unreadable(f"damaged: a count of {total}")

    def entries() -> Iterator[Child]:
        seen: set[int] = set()
        for _, data in _chunks(r, buckets):
            for address in filter(None, memoryview(data).cast("Q")):
                while address and address not in seen:
                    node = r.memory.object_at(address)[1]
                    key, value = (
                        r.memory.get(node, facts.NODE_KEY),
                        r.memory.get(node, facts.NODE_VALUE),
                    )
                    yield Child(f"[{len(seen)}]", value, key)
                    seen.add(address)
                    address = r.memory.number(node, facts.NODE_NEXT)

    view = _counted(r, scanned(total, entries()), Shape.ENTRIES)
    view.has_own_equality = total > 0
    return view


def _string_builder(r: Reading) -> View:
    """The builder holds the end of the text, and links to the chunks before it."""
    chunk, pieces, seen = r.value, list[bytes](), set[object]()
    length = r.number(facts.BUILDER_OFFSET) + r.number(facts.BUILDER_LENGTH)
    while chunk.address not in seen and len(seen) < _MOST_BUILDER_CHUNKS:
        seen.add(chunk.address)
        if r.memory.number(chunk, facts.BUILDER_OFFSET) < r.text_limit:
            run = r.elements(r.memory.get(chunk, facts.BUILDER_TEXT))
            pieces.append(r.characters(run.part(0, r.memory.number(chunk, facts.BUILDER_LENGTH))))
        previous = r.memory.number(chunk, facts.BUILDER_PREVIOUS)
        if not previous:
            return r.text(b"".join(reversed(pieces)), length)
        chunk = Value(chunk.type, previous)
    raise Unreadable("damaged: its chunks form a cycle")


VIEWS: dict[str, Callable[[Reading], View]] = {
    "string": _string,
    "System.Array": _array,
    "System.ArraySegment": _segment,
    "System.Span": _span,
    "System.ReadOnlySpan": _span,
    "System.Memory": _memory,
    "System.ReadOnlyMemory": _memory,
    "System.Text.StringBuilder": _string_builder,
    "System.Collections.Generic.List": _list,
    "System.Collections.Generic.Stack": _stack,
    "System.Collections.Generic.Queue": _queue,
    "System.Collections.Generic.Dictionary": _dictionary,
    "System.Collections.Generic.HashSet": _set,
    "System.Collections.Concurrent.ConcurrentDictionary": _concurrent_dictionary,
    "System.Collections.Immutable.ImmutableArray": _immutable_array,
}
