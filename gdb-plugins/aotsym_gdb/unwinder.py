"""Takes a plain backtrace past a return address that the collector has replaced."""

from __future__ import annotations

from typing import Any, NamedTuple

import gdb  # type: ignore[import]
import gdb.unwinder  # type: ignore[import]

from . import modules

_PROBE = "RhpGcProbeHijack"
_SAVED_BY_CALLEE = {
    "i386:x86-64": ["rbx", "rbp", "r12", "r13", "r14", "r15"],
    "aarch64": [f"x{number}" for number in range(19, 30)],
}


class FrameId(NamedTuple):
    sp: Any
    pc: Any


class HijackUnwinder(gdb.unwinder.Unwinder):  # type: ignore[misc]
    """To stop a thread, the runtime makes a method return into the probe, and keeps the true
    address in its record of the thread. No unwind table can say that."""

    def __init__(self) -> None:
        super().__init__("aotsym")
        self.distance: int | None = None  # of the probe from the managed code

    def find_probe(self, module: modules.ManagedModule) -> None:
        """Not while unwinding, since gdb looks names up from the current frame."""
        address = modules.symbol_address(_PROBE)
        self.distance = address - module.code[0].start if address else None

    def __call__(self, frame: Any) -> Any:
        module, pc = modules.managed_module(), frame.read_register("pc")
        if not module or int(pc) - module.code[0].start != self.distance:
            return None
        from .host import current_session

        sp = frame.read_register("sp")
        caller = current_session().hijacked_return(int(sp))
        if not caller:
            return None
        info = frame.create_unwind_info(FrameId(sp, pc))
        info.add_saved_register("pc", gdb.Value(caller).cast(pc.type))
        info.add_saved_register("sp", sp)
        for name in _SAVED_BY_CALLEE[frame.architecture().name()]:
            info.add_saved_register(name, frame.read_register(name))
        return info
