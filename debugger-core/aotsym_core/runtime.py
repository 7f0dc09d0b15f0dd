"""What the adapters know about the runtime. They import this at start-up, so it stays small."""

from __future__ import annotations

MANAGED_SECTION = "__managedcode"

# The functions that `step` should pass over although they have lines: the native runtime's helpers,
# and the managed ones that the compiler calls for casts, allocation and static constructors. This
# is an extended regular expression.
STUBS = (
    "^(Rhp?[A-Z]|System[.]Runtime[.](TypeCast|RuntimeExports|InternalCalls)[.]"
    "|System[.]Runtime[.]CompilerServices[.]ClassConstructorRunner[.]"
    "|Internal[.]Runtime[.](CompilerHelpers[.]|ThreadStatics[.]))"
)

# The function in which `aotsym fix` puts the lines that have no code. It never runs.
PLACEHOLDER = "<optimized away>"

_NULL_AREA_SIZE = 4096
_FAULTING_HELPERS = ("AssignRef", "Dispatch", "Resolve", "Xchg", "AVLocation")


def becomes_exception(signal: str, address: int | None, is_managed: bool, function: str) -> bool:
    """Whether the runtime turns a fault into a managed exception, which the program may catch.

    It does for a division and a null reference in managed code, and for a null reference in the
    write barriers and dispatch stubs (EHHelpers.cpp). Any other fault ends the process. `address`
    is None where the debugger cannot tell."""
    if signal == "SIGFPE":
        return is_managed
    is_helper = function.startswith("Rhp") and any(part in function for part in _FAULTING_HELPERS)
    return signal == "SIGSEGV" and (address or 0) < _NULL_AREA_SIZE and (is_managed or is_helper)


def breakpoint_warning(number: int, functions: list[str | None]) -> str:
    """A line for a breakpoint whose locations are in these functions, if it cannot stop. Their
    names may be mangled."""
    if not functions or not all(PLACEHOLDER in (name or "") for name in functions):
        return ""
    return (
        f"aotsym: breakpoint {number} will never stop: the compiler removed that statement, or"
        " merged it with other code. Break on a line near it.\n"
    )
