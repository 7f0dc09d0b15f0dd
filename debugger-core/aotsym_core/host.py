"""What the core needs from a debugger. An adapter turns its debugger's errors into `Refusal`."""

from __future__ import annotations

import enum
from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, NamedTuple

from . import facts
from .names import from_debugger


class Kind(enum.Enum):
    SIGNED = enum.auto()
    UNSIGNED = enum.auto()
    FLOAT = enum.auto()
    BOOL = enum.auto()
    CHAR = enum.auto()
    ENUM = enum.auto()
    POINTER = enum.auto()
    REFERENCE = enum.auto()  # to an object, or a `ref`
    STRUCT = enum.auto()  # also an object, from its MethodTable pointer on
    ELEMENTS = enum.auto()  # in a row, inside an array or a string
    OTHER = enum.auto()


class Field(NamedTuple):
    name: str
    offset: int
    type: Type


class Type(ABC):
    """A type of the DWARF. Its parts are asked for when first needed, since types form cycles."""

    def __init__(self, native: Any, name: str, kind: Kind) -> None:
        self.native = native  # the debugger's own
        self.name = from_debugger(name)
        self.kind = kind

    @abstractmethod
    def read_size(self) -> int: ...

    @abstractmethod
    def read_target(self) -> Type | None:
        """What a pointer or reference leads to, the element type, or the base class."""

    @abstractmethod
    def read_fields(self) -> list[Field]:
        """The instance fields, without those of the base class."""

    @abstractmethod
    def static_type(self, name: str) -> str | None:
        """The name of the type of a static that this very class declares."""

    @abstractmethod
    def enumerators(self) -> list[tuple[str, int]]: ...

    @abstractmethod
    def reference(self) -> Type: ...

    @cached_property
    def size(self) -> int:
        return self.read_size()

    @cached_property
    def target(self) -> Type | None:
        return self.read_target()

    @cached_property
    def fields(self) -> list[Field]:
        return self.read_fields() if self.kind is Kind.STRUCT else []

    @cached_property
    def lineage(self) -> list[Type]:
        """This type, then its base classes."""
        found: list[Type] = [self]
        while self.kind is Kind.STRUCT and len(found) < 200 and (base := found[-1].target):
            found.append(base)
        return found

    @cached_property
    def is_class(self) -> bool:
        """Whether it is a managed class, interface or array. The native runtime's is `Object`."""
        root = self.lineage[-1]
        if root.name != "object" or len(root.fields) != 1:
            return False
        return root.fields[0].name in facts.OBJECT_METHOD_TABLE.split("|")

    @property
    def is_raw(self) -> bool:
        """Whether it stands for a type that differs between the methods that share some code."""
        return self.kind is Kind.STRUCT and self.name == f"__raw{self.size}"

    def has_mark(self, name: str) -> bool:
        """Whether `aotsym fix` gave the class a static of this name that stands for no value."""
        return self.static_type(name) == "__property"

    @cached_property
    def _by_name(self) -> dict[str, Field]:
        return {field.name: field for owner in reversed(self.lineage) for field in owner.fields}

    def field(self, name: str) -> Field | None:
        """Its own or an inherited one."""
        return self._by_name.get(name)


class Value(NamedTuple):
    type: Type
    address: int | None  # None if it is in registers
    data: bytes | None = None  # its bytes, if they have been read
    caveat: str | None = None  # why the program would not see this value


class Module(NamedTuple):
    path: str
    bias: int  # an address in the process, less the same in the file


class Thread(NamedTuple):
    id: int  # the kernel's
    pc: int
    registers: list[int | None]  # by DWARF number


REGISTER_NAMES = {
    "x64": "rax rdx rcx rbx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15".split(),  # noqa: SIM905
    "arm64": [*(f"x{number}" for number in range(31)), "sp"],
}


class Host(ABC):
    """One program in a debugger. "The frame" and "the thread" are those that the user selected."""

    @abstractmethod
    def architecture(self) -> str:
        """A key of REGISTER_NAMES."""

    @abstractmethod
    def process_id(self) -> int:
        """Zero if the program has not started."""

    @abstractmethod
    def symbol_file(self) -> str | None:
        """Where the debugger has the NativeAOT module's symbols from; None if there is none."""

    @abstractmethod
    def modules(self) -> list[Module]: ...

    @abstractmethod
    def read(self, address: int, size: int) -> bytes | None:
        """All of the bytes, or None."""

    @abstractmethod
    def find_type(self, name: str) -> Type | None:
        """By the debugger's spelling, with `::`."""

    @abstractmethod
    def variable(self, name: str) -> Value | None:
        """A local or parameter of the frame. Refuses one that is optimised out."""

    @abstractmethod
    def method_name(self) -> str:
        """Of the frame, or an empty text."""

    @abstractmethod
    def thread(self) -> Thread: ...

    @abstractmethod
    def threads(self) -> list[Thread]:
        """Those that are stopped."""

    @abstractmethod
    def signal(self) -> tuple[int, int | None]:
        """The number of the signal that stopped the thread or zero, and the fault's address."""

    @abstractmethod
    def catch_throws(self, symbol: str, type_name: str) -> int:
        """Sets a breakpoint on `symbol`, which stops where
        `Session.is_throwing` says so. Returns its number."""

    @abstractmethod
    def missing_sources(self, count: int) -> list[str]:
        """The files that the debugger cannot find: the frame's, then those of the thread's newest
        `count` frames."""

    @abstractmethod
    def map_source(self, path: str, copy: str) -> None:
        """Makes the debugger read `copy` in the place of `path`."""
