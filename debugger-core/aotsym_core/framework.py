"""Views of the framework's other types: tuples, times, delegates, tasks and exceptions."""

from __future__ import annotations

import contextlib
from collections.abc import Callable

from . import facts, members, names, spelling
from .errors import Refusal
from .host import Kind, Value
from .memory import member
from .reading import Reading
from .view import Child, Children, Shape, View, listed

_TASK = "System.Threading.Tasks.Task"
_TICKS_MASK = (1 << 62) - 1  # a DateTime has its kind above

# Task.TaskStateFlags, in the order in which Task.Status tests them.
_TASK_STATES = [
    (0x200000, "Faulted"),
    (0x400000, "Canceled"),
    (0x1000000, "RanToCompletion"),
    (0x800000, "WaitingForChildrenToComplete"),
    (0x20000, "Running"),
    (0x10000, "WaitingToRun"),
    (0x2000000, "WaitingForActivation"),
]


def _nullable(r: Reading) -> View:
    has_value = bool(r.number(facts.NULLABLE_HAS_VALUE))
    view = r.decoder.view(r.get(facts.NULLABLE_VALUE), r.text_limit) if has_value else View("null")
    view.properties["HasValue"] = has_value
    return view


def _tuple(r: Reading) -> View:
    """From the eighth on, the items are in a tuple of their own."""
    items, value = list[Value](), r.value
    while len(items) < 1000:
        fields = {field.name.removeprefix("m_"): field for field in value.type.fields}
        items += [member(value, fields[f"Item{n}"]) for n in range(1, 8) if f"Item{n}" in fields]
        rest = r.decoder.resolve(member(value, fields["Rest"])) if "Rest" in fields else None
        if not rest:
            break
        value = rest[1]
    children = listed([Child(f"Item{n}", item) for n, item in enumerate(items, 1)])
    return View(r.name if r.value.type.is_class else "" if items else "()", children, Shape.TUPLE)


def _pair(r: Reading) -> View:
    return View(
        "", listed([Child("Key", r.get(facts.PAIR_KEY)), Child("Value", r.get(facts.PAIR_VALUE))])
    )


def _decimal(r: Reading) -> View:
    return View(
        spelling.decimal(
            r.number(facts.DECIMAL_FLAGS),
            r.number(facts.DECIMAL_HIGH) << 64 | r.number(facts.DECIMAL_LOW),
        )
    )


def _date_time(r: Reading) -> View:
    kind, ticks = divmod(r.number(facts.DATE_TIME_DATA), _TICKS_MASK + 1)
    return View(spelling.moment(ticks) + ["", "Z", " (local)", " (local)"][kind])


def _date_time_offset(r: Reading) -> View:
    minutes = r.number(facts.OFFSET_TIME_MINUTES)
    ticks = r.number(facts.OFFSET_TIME_UTC, facts.DATE_TIME_DATA) & _TICKS_MASK
    local = spelling.moment(ticks + minutes * 60 * spelling.TICKS_PER_SECOND)
    hours, rest = divmod(abs(minutes), 60)
    return View(f"{local}{'-' if minutes < 0 else '+'}{hours:02}:{rest:02}")


def _guid(r: Reading) -> View:
    data = r.memory.bytes_of(r.value)
    groups = data[3::-1], data[5:3:-1], data[7:5:-1], data[8:10], data[10:]
    text = "-".join(group.hex() for group in groups)
    return View(text, plain=text)


def _delegate(r: Reading) -> View:
    """A delegate to an instance method holds the object and the code. Any other is its own first
    parameter, and calls a thunk, which finds the target in the two further fields."""
    first = r.get(facts.DELEGATE_FIRST)
    helper = r.get(facts.DELEGATE_HELPER)
    extra = r.number(facts.DELEGATE_EXTRA)
    if r.memory.number(first) != r.value.address:
        code, target = r.number(facts.DELEGATE_CODE), first
    else:
        code, target = extra, helper
        helper_address = r.memory.number(helper)
        helper_type = r.memory.object_at(helper_address)[0] if helper_address else ""
        if helper_type in ("Delegate[]", "Delegate.Wrapper[]") and 0 < extra < 1 << 31:
            run = r.elements(helper)
            if extra <= run.length:
                return _multicast(r, run.part(0, extra).at, extra)
    code = r.memory.code_behind(code)
    method = (r.decoder.code_name(code) or f"{code:#x}").removesuffix(".<unbox>")
    children = [Child("Target", target)] if r.memory.number(target) else []
    return View(f"{r.name} -> {spelling.printable(method)}", listed(children))


def _multicast(r: Reading, at: Callable[[int], Value], count: int) -> View:
    def child(index: int) -> Child:
        item = at(index)  # since .NET 9 a struct around the delegate
        is_wrapped = item.type.kind is Kind.STRUCT
        return Child(
            f"[{index}]", r.memory.get(item, facts.DELEGATE_WRAPPER_VALUE) if is_wrapped else item
        )

    return View(f"{r.name} ({count} targets)", Children(count, child), Shape.ITEMS)


def _task(r: Reading) -> View:
    flags = r.number(facts.TASK_FLAGS)
    status = next((name for bit, name in _TASK_STATES if flags & bit), "Created")
    is_generic = r.value.type.name != _TASK
    result = r.get(facts.RESULT_TASK_RESULT) if is_generic else None
    has_result = result is not None and not result.type.name.endswith(".VoidTaskResult")
    children = []
    if status == "RanToCompletion" and has_result:
        children.append(Child("Result", r.get(facts.RESULT_TASK_RESULT)))
    if status == "Faulted":
        faults = r.get(facts.TASK_EXTRAS, facts.EXTRAS_HOLDER, facts.FAULT_HOLDER_LIST)
        first = r.elements(r.memory.get(faults, facts.LIST_ITEMS)).part(0, 1).at(0)
        children.append(Child("Exception", r.memory.get(first, facts.FAULT_EXCEPTION)))
    name = r.name
    if r.full_name.startswith("System."):  # such as the box of an async method's state machine
        bases = (t.name for t in r.value.type.lineage if names.definition(t.name) == _TASK)
        name = names.short(next(bases)) if has_result else "Task"
    return View(f"{name} ({status})", listed(children))


def _exception(r: Reading) -> View:
    """The stored text is the Message, unless there is none or a class overrides that property."""
    stored = r.get(facts.EXCEPTION_MESSAGE)
    is_message = bool(r.memory.number(stored)) and not members.is_declared(r.actual, "Message")
    children = [
        Child("Message" if is_message else "_message", stored),
        Child("InnerException", r.get(facts.EXCEPTION_INNER)),
        Child("HResult", r.get(facts.EXCEPTION_HRESULT)),
    ]
    view = View(r.full_name, listed(children))
    with contextlib.suppress(Refusal):  # the child says why
        message = r.decoder.resolve(stored)
        if message and message[0] == "string":
            text = r.decoder.view(message[1], r.text_limit).summary
            view.summary += f": {text}" if is_message else f" (_message = {text})"
    return view


VIEWS: dict[str, Callable[[Reading], View]] = {
    "decimal": _decimal,
    "System.Nullable": _nullable,
    "System.ValueTuple": _tuple,
    "System.Tuple": _tuple,
    "System.Collections.Generic.KeyValuePair": _pair,
    "System.DateTime": _date_time,
    "System.DateTimeOffset": _date_time_offset,
    "System.DateOnly": lambda r: View(spelling.day(r.number(facts.DATE_DAY))),
    "System.TimeOnly": lambda r: View(spelling.clock(r.number(facts.TIME_TICKS))),
    "System.TimeSpan": lambda r: View(spelling.duration(r.number(facts.DURATION_TICKS))),
    "System.Guid": _guid,
    "System.Delegate": _delegate,
    "System.Exception": _exception,
    _TASK: _task,
}
