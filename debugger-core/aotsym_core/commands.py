"""The `dotnet` commands. Each returns its text, or refuses with a reason."""

from __future__ import annotations

import shlex
from collections.abc import Callable
from typing import NamedTuple

from . import facts, render, syntax
from .errors import Refusal
from .library import Inspector
from .paths import Evaluator
from .session import Session
from .sources import Sources
from .spelling import printable


class Misuse(Refusal):
    """The command's usage is added to the reason."""


def _flags(text: str, *known: str) -> list[bool]:
    for word in text.split():
        if word not in known:
            raise Misuse(f"unknown argument {word}")
    return [flag in text.split() for flag in known]


def _report(inspector: Inspector, name: str, *arguments: object) -> str:
    text = inspector.call(name, *arguments) or ""
    return text + _warnings(inspector)


def _warnings(inspector: Inspector) -> str:
    return "".join(f"warning: {printable(w)}\n" for w in inspector.call("warnings").splitlines())


def _object_address(session: Session, text: str) -> int:
    found = Evaluator(session).evaluate(syntax.parse(text))
    if found.view.failure:
        raise Refusal(f"{text}: {found.view.failure}")
    address = found.view.address or found.view.plain
    if type(address) is not int or not 0 <= address < 2**64:
        raise Refusal(f"{text} is neither an object nor an address")
    return address


def _print(session: Session, text: str) -> str:
    if not text:
        raise Misuse("an expression is needed")
    session.inspector()
    evaluator = Evaluator(session)
    found = evaluator.evaluate(syntax.parse(text))
    if found.view.failure:
        raise Refusal(f"{text}: {found.view.failure}")
    whole = text if found.wanted is None else text[: text.rindex("[")]
    page = render.page(session.decoder, found.view, whole, found.wanted)
    if evaluator.caveat:
        page = page.replace("\n", f" <{printable(evaluator.caveat)}>\n", 1)
    return page if session.moving_count else page + _warnings(session.inspector())


def _object(session: Session, text: str) -> str:
    if not text:
        raise Misuse("an address is needed")
    session.inspector()
    address = _object_address(session, text)
    session.memory.method_table(address)
    view = session.decoder.view(session.reference_to(address), render.TEXT_LIMIT)
    return render.page(session.decoder, view, f"{address:#x}")


def _stack(session: Session, text: str) -> str:
    everyone, plumbing = _flags(text, "--all", "--plumbing")
    inspector, thread_id = session.stopped(all_threads=True)
    if everyone:
        return _report(inspector, "all_stacks", plumbing)
    return _report(inspector, "stack", thread_id, plumbing)


def _threads(session: Session, text: str) -> str:
    _flags(text)
    return _report(session.stopped(all_threads=True)[0], "threads")


def _exception(session: Session, text: str) -> str:
    plumbing = text.split()[:1] == ["--plumbing"]
    text = text.removeprefix("--plumbing").strip()
    session.inspector()
    address = _object_address(session, text) if text else session.current_exception()
    if not text and not address:
        return "This thread is neither throwing nor handling an exception.\n"
    if "System.Exception" not in session.memory.ancestry(address):
        raise Refusal(f"{text} is not an exception")
    return _report(session.stopped()[0], "exception", address, plumbing)


def _catch(session: Session, text: str) -> str:
    if len(text.split()) > 1 and "<" not in text:
        raise Misuse("one type at a time")
    number = session.host.catch_throws(facts.DISPATCH.split("|")[0], text)
    what = f"{printable(text)} or a type derived from it" if text else "any exception"
    return f"Breakpoint {number} stops where {what} is thrown.\n"


def _async(session: Session, text: str) -> str:
    _flags(text)
    inspector, thread_id = session.stopped()
    return _report(inspector, "awaiters", thread_id)


def _heap(session: Session, text: str) -> str:
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise Misuse(str(error).lower()) from None
    inspector, _ = session.stopped(all_threads=True)
    return inspector.heap(words) + _warnings(inspector)


def _source(session: Session, text: str) -> str:
    if text not in ("", "on", "off"):
        raise Misuse(f"unknown argument {text}")
    if text:
        Sources.may_download = text == "on"
    lines = session.sources.provide(again=True) if text != "off" else []
    if text:
        return "".join(line + "\n" for line in lines)
    state = "on" if Sources.may_download else "off; `dotnet source on` allows them"
    return "".join(line + "\n" for line in [*lines, f"Downloads of source files are {state}."])


def _help(_session: Session, text: str) -> str:
    if text:
        command = _find(text)
        return f"usage: dotnet {command.usage}\n\n{command.summary}.\n{command.details}\n"
    width = max(len(command.usage) for command in COMMANDS.values())
    rows = [f"  dotnet {c.usage:{width}}  {c.summary}\n" for c in COMMANDS.values()]
    return "".join(rows) + "`dotnet help COMMAND` tells more.\n"


class Command(NamedTuple):
    run: Callable[[Session, str], str]
    usage: str
    summary: str
    details: str


COMMANDS = {
    command.usage.split()[0]: command
    for command in [
        Command(
            _print,
            "print EXPRESSION",
            "Show a variable, field, item or static",
            'Such as order.Items[i].Name, map["one"], grid[1, 2], list[^1], list[100..200] and\n'
            "Order.Count. No code runs, so the only properties are automatic ones, and Count,\n"
            "Length, Value and the like of the framework's types.",
        ),
        Command(
            _object,
            "object ADDRESS",
            "Show the object at an address",
            "An address may also start the path of `dotnet print`: 0x7f12a4001a30.Items[0].",
        ),
        Command(
            _stack,
            "stack [--all] [--plumbing]",
            "Show the thread's C# stack",
            "--all shows all threads, equal stacks together, and why the process died.\n"
            "--plumbing adds exception dispatch, stubs and the native runtime.",
        ),
        Command(
            _threads,
            "threads",
            "List the threads, their exceptions and the locks they wait for",
            "The ids are the kernel's, which the debugger's own list has too.",
        ),
        Command(
            _exception,
            "exception [EXPRESSION]",
            "Show an exception, its inner ones and where they were thrown",
            "By default the one that the thread is throwing or handling. --plumbing, before the\n"
            "expression, adds the frames that are otherwise folded away.",
        ),
        Command(
            _catch,
            "catch [TYPE]",
            "Stop where an exception is thrown",
            "Rethrows and hardware faults count. TYPE also takes the types derived from it, and\n"
            "may lack its namespace. This sets a breakpoint, to be deleted like any other.",
        ),
        Command(
            _async,
            "async",
            "Show the async methods that await the running one",
            "`dotnet heap --async` lists all pending chains.",
        ),
        Command(
            _heap,
            "heap [OPTIONS]",
            "Show what is on the heap, and what keeps it alive",
            "`dotnet heap --help` lists the options, which are those of `aotsym heap`.",
        ),
        Command(
            _source,
            "source [on|off]",
            "Get missing source files through Source Link",
            "`on` allows downloads, from the symbols' addresses, now and at each stop.\n"
            "Embedded and cached files are taken in any case.",
        ),
        Command(_help, "help [COMMAND]", "List the commands, or explain one", ""),
    ]
}


def _find(name: str) -> Command:
    """A name may be cut short while it stays unique."""
    matches = [command for full, command in COMMANDS.items() if full.startswith(name)]
    if len(matches) != 1:
        raise Refusal(f"{'ambiguous' if matches else 'unknown'} command {name}; see `dotnet help`")
    return matches[0]


def run(session: Session, line: str) -> str:
    """`line` is what follows `dotnet`."""
    name, *rest = line.split(maxsplit=1) or ["help"]
    try:
        command = _find(name)
        try:
            return command.run(session, rest[0].strip() if rest else "")
        except Misuse as reason:
            raise Refusal(f"{reason}; usage: dotnet {command.usage}") from None
    except Refusal as reason:
        raise Refusal(printable(str(reason))) from None
