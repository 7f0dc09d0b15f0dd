"""When gdb stops: the runtime's signals, stubs, throws, and what follows a stop."""

from __future__ import annotations

import contextlib
from typing import Any

import gdb  # type: ignore[import]
from aotsym_core import runtime

from . import modules

SIGFPE = 8
DEADLY_SIGNALS = {4, 6, 7, SIGFPE, 11}  # with SIGILL, SIGABRT, SIGBUS and SIGSEGV


def quietly(command: str) -> None:
    gdb.execute(command, to_string=True)


def signal_details() -> tuple[int, int | None]:
    """The last signal's number or zero, and the address if it was a fault."""
    try:
        info = gdb.parse_and_eval("$_siginfo")
        number, is_fault = int(info["si_signo"]), int(info["si_code"]) > 0
        return number, int(info["_sifields"]["_sigfault"]["si_addr"]) if is_fault else None
    except gdb.error:  # some remote stubs do not tell
        return 0, None


class IsCrash(gdb.Function):  # type: ignore[misc]
    """Whether the current SIGSEGV or SIGFPE is one that the .NET runtime does not turn into an
    exception."""

    def __init__(self) -> None:
        super().__init__("_dotnet_is_crash")

    def invoke(self) -> bool:
        module, frame = modules.managed_module(), gdb.newest_frame()
        if not module:
            return True
        number, address = signal_details()
        if number and address is None:  # another process sent it
            return True
        is_managed = any(frame.pc() in code for code in module.code)
        signal = "SIGFPE" if number == SIGFPE else "SIGSEGV"
        return not runtime.becomes_exception(signal, address, is_managed, frame.name() or "")


class Control:
    def __init__(self) -> None:
        self.is_running = False
        self.unwinder: Any = None
        self.catchpoint: Any = None
        self.objfile: Any = None  # the one that is set up
        self.warned: set[int] = set()  # the numbers of breakpoints

    def on_objfile(self, event: Any = None) -> None:
        if (event and event.new_objfile.owner) or not (module := modules.managed_module()):
            return
        if not self.unwinder:
            from .unwinder import HijackUnwinder

            self.unwinder = HijackUnwinder()
            quietly("handle SIG34 SIG35 nostop noprint pass")  # SIGRTMIN of glibc and of musl
            quietly(f"skip -rfunction {runtime.STUBS}")
            gdb.frame_unwinders.append(self.unwinder)
        if module.objfile is not self.objfile:
            self.objfile = module.objfile
            self.unwinder.find_probe(module)
            self.mark_frames()
            self.check_symbols(module.objfile.filename)
        if gdb.selected_inferior().pid and self.is_running:
            self.filter_faults()

    def mark_frames(self) -> None:
        from .marks import MarkFilter

        self.objfile.frame_filters[MarkFilter.name] = MarkFilter()

    @staticmethod
    def check_symbols(path: str) -> None:
        from aotsym_core import errors, library

        try:
            problem = library.symbols_problem(path)
        except errors.Refusal as reason:
            problem = str(reason)
        if problem:
            gdb.write(f"aotsym: {problem}\n", gdb.STDERR)

    def filter_faults(self) -> None:
        """Only a catchpoint can pass some signals of a kind and stop at others. It is made as late
        as can be, so that the user's first breakpoint is number 1, and again if it was deleted."""
        if not (self.catchpoint and self.catchpoint.is_valid()):
            quietly("catch signal SIGSEGV SIGFPE")
            self.catchpoint = gdb.breakpoints()[-1]
            self.catchpoint.condition = "$_dotnet_is_crash()"

    def on_breakpoint(self, point: Any) -> None:
        """A pending one gets its locations later. gdb 12 does not tell them."""
        if not point.visible or point.number in self.warned:
            return
        functions = [place.function for place in getattr(point, "locations", [])]
        if warning := runtime.breakpoint_warning(point.number, functions):
            self.warned.add(point.number)
            gdb.write(warning, gdb.STDERR)

    def on_resume(self, _event: Any) -> None:
        self.is_running = True
        if modules.managed_module():
            self.filter_faults()

    def on_stop(self, event: Any) -> None:
        self.is_running = False
        if not modules.managed_module():
            return
        for point in getattr(event, "breakpoints", []):
            if isinstance(point, ThrowBreakpoint):
                point.show()
                break
        provide_sources()


class ThrowBreakpoint(gdb.Breakpoint):  # type: ignore[misc]
    def __init__(self, symbol: str, type_name: str) -> None:
        super().__init__(function=symbol)
        self.type_name = type_name

    def stop(self) -> bool:
        from .host import current_session

        return current_session().is_throwing(self.type_name)

    def show(self) -> None:
        """Says what is thrown, and selects the frame that threw it."""
        from aotsym_core.errors import Refusal

        from .host import current_session, frames

        session = current_session()
        gdb.write(session.describe_throw() + "\n")
        with contextlib.suppress(Refusal, gdb.error):
            for frame in frames(20):
                name, is_plumbing = session.inspector().code(frame.pc() - 1)
                if name and not is_plumbing:
                    gdb.execute(f"frame {frame.level()}")
                    break


def provide_sources() -> None:
    """Also before each prompt, since `up` and `thread` send no event."""
    if not modules.managed_module() or not gdb.selected_thread():
        return
    from .host import current_session

    with contextlib.suppress(gdb.error):  # a running thread has no frames
        for line in current_session().sources.provide():
            gdb.write(line + "\n")


def watch() -> None:
    control = Control()
    IsCrash()
    gdb.events.new_objfile.connect(control.on_objfile)
    gdb.events.breakpoint_created.connect(control.on_breakpoint)
    gdb.events.breakpoint_modified.connect(control.on_breakpoint)
    gdb.events.cont.connect(control.on_resume)
    gdb.events.stop.connect(control.on_stop)
    gdb.events.before_prompt.connect(provide_sources)
    control.on_objfile()  # in case the program is there already
