"""Reads a program's mangled names with binutils and elfutils, and asks a catalog about them."""

import functools
import json
import re
from dataclasses import dataclass

from tools import BUILD, SANITIZED, run

ASK = BUILD / "tests" / "metadata" / "ask_catalog"
ASK_SANITIZED = SANITIZED / "tests" / "metadata" / "ask_catalog"


@dataclass(frozen=True)
class Symbol:
    address: int
    section: str
    size: int
    name: str


@functools.cache
def symbols(build):
    rows = re.findall(
        r"^([0-9a-f]{16}) .{7} (\S+)\t([0-9a-f]{16}) +(?:\.hidden )?(\S+)$",
        run("objdump", "--syms", build.debug).stdout,
        re.MULTILINE,
    )
    return [Symbol(int(at, 16), section, int(size, 16), name) for at, section, size, name in rows]


def functions(build):
    """What lies in the section of managed code, without the linker's marks at its ends."""
    return [
        symbol
        for symbol in symbols(build)
        if symbol.section == "__managedcode" and not symbol.name.endswith("___managedcode")
    ]


def method_tables(build):
    """Types by their `_ZTV` symbols. Those of C++ classes lie in sections of their own."""
    return [
        re.sub(r"^_ZTV\d+", "", symbol.name)
        for symbol in symbols(build)
        if symbol.name.startswith("_ZTV") and symbol.section != ".data.rel.ro"
    ]


def dwarf_types(build):
    dump = run("readelf", "--debug-dump=info", "--dwarf-depth=2", "--wide", build.debug).stdout
    unit = next(unit for unit in dump.split("Compilation Unit @") if "il.cpp" in unit[:2000])
    names = re.findall(r"DW_TAG_(?:class|enumeration)_type\)\n.*DW_AT_name.* (\S+)\n", unit)
    return sorted({name for name in names if not name.startswith("StateMachineLocals_")})


def check_questions(build):
    return [*(f"function {symbol.size} {symbol.name}" for symbol in functions(build)), "check"]


def converse(rsp, questions, program=ASK, **options):
    lines = "".join(f"{question}\n" for question in questions)
    return run(program, *([rsp] if rsp else []), input=lines, **options)


def ask(rsp, kind, names):
    """The answer for each name."""
    lines = converse(rsp, (f"{kind} {name}" for name in names)).stdout.splitlines()
    return dict(zip(names, map(json.loads, lines), strict=True))


def full_names(rsp, kind, names):
    return {name: answer and answer["full_name"] for name, answer in ask(rsp, kind, names).items()}
