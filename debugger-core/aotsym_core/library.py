"""The shared library that `aotsym stack` and `aotsym heap` are made of; see its library.h."""

from __future__ import annotations

import ctypes
import functools
import os
from ctypes import POINTER, c_bool, c_char_p, c_int, c_size_t, c_uint32, c_uint64, c_void_p
from typing import Any, NamedTuple

from . import installation
from .errors import Refusal
from .host import Host, Module, Thread

_Reader = ctypes.CFUNCTYPE(c_size_t, c_void_p, c_uint64, c_void_p, c_size_t)
_StaticVisitor = ctypes.CFUNCTYPE(None, c_char_p, c_char_p, c_bool, c_uint64, c_char_p)
_Registers = c_uint64 * 32
_PAGE_SIZE = 4096

_FUNCTIONS: dict[str, list[Any]] = {  # the result's type, then the parameters'
    "check_symbols": [c_char_p, c_char_p, c_char_p, c_size_t],
    "open": [c_void_p, c_bool, _Reader],
    "close": [None, c_void_p],
    "interrupt": [None, c_void_p],
    "add_module": [None, c_void_p, c_char_p, c_uint64],
    "load_symbols": [c_char_p, c_void_p, c_char_p],
    "begin_stop": [None, c_void_p, c_uint32, c_uint32, c_int, POINTER(c_uint64)],
    "add_thread": [None, c_void_p, c_uint32, c_uint64, _Registers, c_uint32],
    "type_name": [c_char_p, c_void_p, c_uint64],
    "code_name": [c_char_p, c_void_p, c_uint64, POINTER(c_bool)],
    "base_type": [c_uint64, c_void_p, c_uint64],
    "template_name": [c_char_p, c_void_p, c_uint64],
    "moving_count": [c_uint64, c_void_p],
    "current_exception": [c_uint64, c_void_p, c_uint32],
    "exception_problem": [c_char_p, c_void_p],
    "hijacked_return": [c_uint64, c_void_p, c_uint64],
    "find_statics": [None, c_void_p, c_char_p, c_bool, c_char_p, c_uint32, _StaticVisitor],
    "stack": [c_char_p, c_void_p, c_uint32, c_bool],
    "all_stacks": [c_char_p, c_void_p, c_bool],
    "threads": [c_char_p, c_void_p],
    "exception": [c_char_p, c_void_p, c_uint64, c_bool],
    "awaiters": [c_char_p, c_void_p, c_uint32],
    "heap": [c_char_p, c_void_p, POINTER(c_char_p), c_size_t, POINTER(c_bool)],
    "warnings": [c_char_p, c_void_p],
}


class Static(NamedTuple):
    owner: str
    type: str
    is_reference: bool  # to an object of that type
    address: int
    problem: str | None  # if the address is zero


@functools.cache
def _functions() -> dict[str, Any]:
    try:
        library = ctypes.PyDLL(installation.LIBRARY)  # a debugger's Python wants its lock kept
    except OSError as error:
        raise Refusal(f"{error}; install aotsym again") from None
    found = {name: getattr(library, f"aotsym_{name}") for name in _FUNCTIONS}
    for name, function in found.items():
        function.restype, *function.argtypes = _FUNCTIONS[name]
    return found


def _text(data: bytes | None) -> str | None:
    return None if data is None else data.decode(errors="replace")


def symbols_problem(path: str) -> str | None:
    """Why the extension cannot work with this symbol file, if so."""
    room = ctypes.create_string_buffer(4096)
    return _text(_functions()["check_symbols"](os.fsencode(path), room, len(room)))


class Inspector:
    """One process or core file."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._interruption: BaseException | None = None
        self._reader = _Reader(self._read)
        self._handle = _functions()["open"](host.architecture() == "arm64", self._reader)

    def close(self) -> None:
        self.call("close")

    def _read(self, _context: int, address: int, out: int, size: int) -> int:
        done, step = 0, size
        try:
            while done < size and not self._interruption:
                data = self._host.read(address + done, min(step, size - done))
                if data is not None:
                    ctypes.memmove(out + done, data, len(data))
                    done += len(data)
                    continue
                to_page_end = _PAGE_SIZE - (address + done) % _PAGE_SIZE
                if step <= to_page_end:
                    break
                step = max(step // 2, to_page_end)
        except BaseException as error:  # such as Ctrl-C, which cannot pass through C
            self._interruption = error
            _functions()["interrupt"](self._handle)
        return done

    def call(self, name: str, *arguments: object) -> Any:
        """Texts go in and come out as `str`."""
        encoded = (os.fsencode(a) if isinstance(a, str) else a for a in arguments)
        result = _functions()[name](self._handle, *encoded)
        interruption, self._interruption = self._interruption, None
        if interruption:
            raise interruption
        return _text(result) if isinstance(result, bytes) else result

    def load(self, modules: list[Module], symbol_file: str) -> None:
        for module in modules:
            self.call("add_module", module.path, module.bias % 2**64)
        problem = self.call("load_symbols", symbol_file)
        if problem:
            raise Refusal(problem)

    def begin_stop(
        self, threads: list[Thread], current: int = 0, signal: int = 0, fault: int | None = None
    ) -> None:
        address = None if fault is None else ctypes.byref(c_uint64(fault))
        self.call("begin_stop", self._host.process_id(), current, signal, address)
        for thread in threads:
            known = sum(1 << i for i, value in enumerate(thread.registers) if value is not None)
            values = _Registers(*(value or 0 for value in thread.registers))
            self.call("add_thread", thread.id, thread.pc, values, known)

    def code(self, address: int) -> tuple[str | None, bool]:
        """The name of the method at an address, and whether it is plumbing."""
        is_plumbing = c_bool()
        return self.call("code_name", address, ctypes.byref(is_plumbing)), is_plumbing.value

    def statics(self, owner: str, is_suffix: bool, name: str, thread_id: int) -> list[Static]:
        found = []

        def visit(
            owner: bytes, type_: bytes, is_reference: bool, address: int, problem: bytes | None
        ) -> None:
            names = _text(owner) or "", _text(type_) or ""
            found.append(Static(*names, is_reference, address, _text(problem)))

        self.call("find_statics", owner, is_suffix, name, thread_id, _StaticVisitor(visit))
        return found

    def heap(self, words: list[str]) -> str:
        has_failed = c_bool()
        array = (c_char_p * len(words))(*map(os.fsencode, words))
        try:
            text: str = self.call("heap", array, len(words), ctypes.byref(has_failed))
        except MemoryError:
            raise Refusal("memory ran out in the debugger while the heap was read") from None
        if has_failed:
            raise Refusal(text)
        return text
