"""A small program that looks like repaired NativeAOT output, written out as assembly.

It passes every rule. A test changes one thing about it, builds it and asks the verifier.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path

from tools import run


def constants(prefix):
    """The specification's numbers, from the dwarf.h of elfutils."""
    header = Path("/usr/include/dwarf.h").read_text()
    return {n: int(v, 0) for n, v in re.findall(rf"\b{prefix}(\w+) = (0x[0-9a-f]+|\d+)", header)}


TAG, AT, FORM, OP = (constants(f"DW_{kind}_") for kind in ("TAG", "AT", "FORM", "OP"))
RDX, RBX, RSI, RDI, RBP, RSP, XMM0, XMM1, ST0 = 1, 3, 4, 5, 6, 7, 17, 18, 33


def op(name, *operands):
    """One operation. Each operand is an assembler directive."""
    return "; ".join([f".byte {OP[name]}", *operands])


def reg(number):
    return op("regx", f".uleb128 {number}")


def breg(number, offset):
    return op("bregx", f".uleb128 {number}", f".sleb128 {offset}")


def fbreg(offset):
    return op("fbreg", f".sleb128 {offset}")


def addr(symbol):
    return op("addr", f".quad {symbol}")


def pieces(*parts):
    return "; ".join(f"{where}; {op('piece', f'.uleb128 {size}')}" for where, size in parts)


@dataclass
class Form:
    """An attribute's value, in a form of the test's choosing."""

    name: str
    directive: str


def expression(*operations):
    return Form("exprloc", f".uleb128 2f-1f; 1: {'; '.join(operations)}; 2:")


@dataclass
class Places:
    items: list  # each (start, end, expression)


@dataclass
class Ranges:
    items: list  # each (start, end)


class Die:
    def __init__(self, tag, *children, **attributes):
        self.tag, self.children, self.attributes = tag, list(children), attributes
        self.repeated = []  # attributes to write a second time

    def set(self, **attributes):
        """None removes an attribute."""
        self.attributes |= attributes
        return self

    def add(self, *children):
        self.children += children
        return self

    def at(self, start, end):
        return self.set(low_pc=Form("addr", f".quad {start}"), high_pc=Form("addr", f".quad {end}"))

    @property
    def label(self):
        return f".Ldie{id(self)}"


def quoted(text):
    data = text if isinstance(text, bytes) else text.encode()
    return '"' + "".join(f"\\{byte:03o}" for byte in data) + '"'


@dataclass
class Sequence:
    rows: list  # each (address, line), or with a third item: "prologue_end" or a file's index
    end: str | None

    def assemble(self):
        def go_to(address):
            return f".byte 0, 9, 2; .quad {address}"

        line = 1
        for address, new_line, *extra in self.rows:
            yield f"{go_to(address)}; .byte 3; .sleb128 {new_line - line}"
            yield from (".byte 10" if e == "prologue_end" else f".byte 4, {e}" for e in extra)
            yield ".byte 1"
            line = new_line
        if self.end:
            yield f"{go_to(self.end)}; .byte 0, 1, 1"


@dataclass
class Unit:
    root: Die
    sequences: list
    listed: list  # its entries in .debug_aranges, each (start, end)
    version: int = 4
    directory_index: int = 0


@dataclass
class Writer:
    """Collects the debug sections of some units."""

    sections: dict = field(default_factory=dict)
    count: int = 0

    def emit(self, section, *lines):
        self.sections.setdefault(section, []).extend(lines)

    def mark(self, section):
        self.count += 1
        self.emit(section, f".Lmark{self.count}:")
        return f".Lmark{self.count}"

    def sized(self, section, *lines):
        self.emit(section, ".long 9f-8f; 8:", *lines, "9:")

    def form_of(self, value, unit_label):
        if isinstance(value, Die):
            return Form("ref4", f".long {value.label}-{unit_label}")
        if value is True:
            return Form("flag", ".byte 1")
        if isinstance(value, int):
            return Form("udata", f".uleb128 {value}")
        if isinstance(value, str | bytes):
            return Form("string", f".string {quoted(value)}")
        if isinstance(value, Form):
            return value
        section = "loc" if isinstance(value, Places) else "ranges"
        label = self.mark(section)
        self.emit(section, ".quad -1, 0")  # addresses count from 0
        for start, end, *where in value.items:
            self.emit(section, f".quad {start}, {end}")
            self.emit(section, *(f".short 2f-1f; 1: {w}; 2:" for w in where))
        self.emit(section, ".quad 0, 0")
        return Form("sec_offset", f".long {label}")

    def entry(self, die, unit_label):
        self.count += 1
        self.emit("abbrev", f".uleb128 {self.count}, {TAG[die.tag]}, {int(bool(die.children))}")
        self.emit("info", f"{die.label}: .uleb128 {self.count}")
        for name in [*die.attributes, *die.repeated]:
            if die.attributes[name] is not None:
                form = self.form_of(die.attributes[name], unit_label)
                self.emit("abbrev", f".uleb128 {AT[name]}, {FORM[form.name]}")
                self.emit("info", form.directive)
        self.emit("abbrev", ".byte 0, 0")
        for child in die.children:
            self.entry(child, unit_label)
        if die.children:
            self.emit("info", ".byte 0")

    def unit(self, unit):
        lines = self.mark("line")
        self.sized(
            "line",
            ".short 4; .long 4f-3f; 3: .byte 1, 1, 1, -5, 14, 13",
            ".byte 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, 0",
            f'.string "Order.cs"; .byte {unit.directory_index}, 0, 0',
            '.string "Other.cs"; .byte 0, 0, 0, 0; 4:',
            *(line for sequence in unit.sequences for line in sequence.assemble()),
        )
        unit.root.attributes.setdefault("stmt_list", Form("sec_offset", f".long {lines}"))
        label, abbreviations = self.mark("info"), self.mark("abbrev")
        self.emit("info", f".long 9f-8f; 8: .short {unit.version}; .long {abbreviations}; .byte 8")
        self.entry(unit.root, label)
        self.emit("info", "9:")
        self.emit("abbrev", ".byte 0")
        if unit.listed:
            spans = (f".quad {start}, {end}-({start})" for start, end in unit.listed)
            self.sized("aranges", f".short 2; .long {label}, 8; .short 0", *spans, ".quad 0, 0")

    def text(self):
        return "\n".join(
            f'.section .debug_{name}, "", @progbits\n' + "\n".join(lines)
            for name, lines in self.sections.items()
        )


# Order.Add(int count, Pair pair, double rate), with a handler; and Order.Ping, which has no source.
ASSEMBLY = """
.text
.globl _start
.type _start, @function
_start:
    .cfi_startproc
    mov $60, %eax
    syscall
    .cfi_endproc
start_end: .size _start, .-_start

.section __managedcode, "ax", @progbits
.type Add, @function
Add:
    .cfi_startproc; .cfi_lsda 0x1b, body_lsda
    push %rbp; .cfi_def_cfa_offset 16; .cfi_offset rbp, -16
    push %rbx; .cfi_def_cfa_offset 24; .cfi_offset rbx, -24
    sub $24, %rsp; .cfi_def_cfa_offset 48
.Lbody:
    mov %rdi, %rbx
    mov %esi, 8(%rsp)
.Lcall:
    call Ping
.Lback:
    test %eax, %eax
    je .Lslow
.Lleave:
    .cfi_remember_state
    add $24, %rsp; .cfi_def_cfa_offset 24
    pop %rbx; .cfi_def_cfa_offset 16; .cfi_restore rbx
    pop %rbp; .cfi_def_cfa_offset 8; .cfi_restore rbp
    ret
.Lslow:
    .cfi_restore_state
    inc %eax
    jmp .Lleave
    .cfi_endproc
.size Add, .-Add
.type Handler, @function
Handler:
    .cfi_startproc; .cfi_lsda 0x1b, handler_lsda
    xor %ebx, %ebx
    ret
    .cfi_endproc
.size Handler, .-Handler
.type Ping, @function
Ping:
    .cfi_startproc; .cfi_lsda 0x1b, body_lsda
    mov $7, %eax
    ret
    .cfi_endproc
.size Ping, .-Ping
.Lmore:
.Lend:

.section .rodata
body_lsda: .byte 0
handler_lsda: .byte 1; .long 0, Handler-Add
__dehydrated_data:
    .long hydrated-.
    .byte 16<<3|1                                  # skip 16 bytes
    .byte 8<<3; .long 0xe000000c, 24               # copy the MethodTable of Triple[]
    .byte 8<<3|1
"typeof(Shop.Order)": _ZTV10Shop_Order: .long 0x50000000, 32

.data
__GCSTATICSShop_Order: .quad 0
__NONGCSTATICSShop_Order: .quad 0
__TypeThreadStaticIndexShop_Order: .quad 0

.section .hydrated, "aw", @nobits
hydrated: .zero 16
"typeof(Shop.Triple[])": .zero 16
"""


def linkage(name):
    return f"_Z{len(name.encode())}{name}"


def member(name, kind, offset):
    return Die("member", name=name, type=kind, data_member_location=offset)


def variable(name, kind, *operations, tag="variable"):
    return Die(tag, name=name, type=kind, location=expression(*operations) if operations else None)


def parameter(name, kind, *places):
    return Die("formal_parameter", name=name, type=kind, location=Places(list(places)))


def compile_unit(name, producer, start, end, *children):
    return Die("compile_unit", *children, producer=producer, language=4, name=name).at(start, end)


class Specimen:
    """Its parts are attributes, for tests to change."""

    def __init__(self):
        self.assembly = ASSEMBLY
        self.after_link = None  # a function of the binary's path
        self.describe_types()
        self.describe_code()

    def describe_types(self):
        self.int = Die("base_type", name="int", encoding=5, byte_size=4)
        self.long = Die("base_type", name="long", encoding=5, byte_size=8)
        self.double = Die("base_type", name="double", encoding=4, byte_size=8)
        self.object = Die(
            "class_type", member("m_pEEType", self.long, 0), name="object", byte_size=8
        )
        self.pair = Die("structure_type", name="Pair", byte_size=16)
        self.pair.add(member("A", self.long, 0), member("B", self.long, 8))
        self.triple = Die("structure_type", name="Triple", byte_size=12)
        self.triple.add(*(member(name, self.int, 4 * i) for i, name in enumerate("ABC")))

        length = member("Length", self.int, 8)
        self.subrange = Die("subrange_type", count=length)
        self.elements = Die("array_type", self.subrange, type=self.triple)
        self.array = Die("class_type", name="Triple[]", byte_size=16)
        self.array.add(length, member("Data", self.elements, 16))

        self.order_declaration = Die("class_type", name="Order", byte_size=24, declaration=True)
        self.order_reference = Die("reference_type", type=self.order_declaration, byte_size=8)
        self.total = member("Total", self.long, 16)
        self.order = Die("class_type", name="Order", byte_size=24)
        self.order.add(Die("inheritance", type=self.object, data_member_location=0), self.total)
        self.shop = Die("namespace", name="Shop")
        self.shop.add(self.pair, self.triple, self.array, self.order_declaration, self.order)

    def describe_code(self):
        self.this = parameter(
            "this",
            self.order_reference,
            ("Add", ".Lcall", reg(RDI)),
            (".Lcall", ".Lleave", reg(RBX)),
        ).set(artificial=True)
        self.count = parameter(
            "count", self.int, ("Add", ".Lcall", reg(RSI)), (".Lcall", ".Lleave", fbreg(-40))
        )
        self.both = parameter(
            "pair", self.pair, ("Add", ".Lcall", pieces((reg(RDX), 8), (reg(2), 8)))
        )
        self.rate = parameter("rate", self.double, ("Add", ".Lcall", reg(XMM0)))
        parameters = [self.this, self.count, self.both, self.rate]
        self.declaration = Die(
            "subprogram",
            *(Die("formal_parameter", type=p.attributes["type"]) for p in parameters),
            name="Add",
            linkage_name=linkage("Shop.Order.Add"),
            decl_file=1,
            decl_line=10,
            declaration=True,
        )
        self.order.add(self.declaration)

        self.local = variable("sum", self.int, fbreg(-36))
        self.block = Die("lexical_block", self.local).at(".Lbody", ".Lback")
        self.add = Die("subprogram", *parameters, self.block, specification=self.declaration)
        self.add.at("Add", "Handler")
        self.add.set(frame_base=expression(op("call_frame_cfa")), object_pointer=self.this)
        self.handler = Die("subprogram", specification=self.declaration).at("Handler", "Ping")
        self.ping = Die("subprogram", linkage_name=linkage("Shop.Order.Ping")).at("Ping", ".Lmore")
        self.static = variable(
            "Newest", self.order_reference, addr("__GCSTATICSShop_Order"), op("deref")
        )

        types = [self.int, self.long, self.double, self.object, self.elements, self.order_reference]
        self.root = compile_unit("Shop/1", "NetRuntime", "Add", ".Lend", *types, self.shop)
        self.root.add(self.add, self.handler, self.ping, self.static)
        self.lines = Sequence(
            [("Add", 10), (".Lbody", 11, "prologue_end"), (".Lback", 12)], "Handler"
        )
        self.handler_lines = Sequence([("Handler", 14)], "Ping")
        self.managed = Unit(self.root, [self.lines, self.handler_lines], [("Add", ".Lend")])

        self.start = Die("subprogram", name="_start").at("_start", "start_end")
        self.native = Unit(
            compile_unit("start.c", "clang", "_start", "start_end", self.start), [], []
        )
        self.units = [self.managed, self.native]

    def edit(self, old, new):
        """Changes the code or data."""
        assert old in self.assembly, old
        self.assembly = self.assembly.replace(old, new)

    def append(self, section, text):
        self.assembly += f"\n.section {section}\n{text}\n"

    def build(self, folder):
        writer = Writer()
        for unit in self.units:
            writer.unit(unit)
        source, binary = folder / "specimen.s", folder / "specimen"
        source.write_text(f"{self.assembly}\n{writer.text()}\n")
        run("as", source, "-o", f"{binary}.o")
        run("ld", f"{binary}.o", "--build-id", "-o", binary)
        if self.after_link:
            self.after_link(binary)
        return binary
