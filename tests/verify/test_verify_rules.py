"""Each rule has inputs that trip it, and near misses that leave the whole file clean.

A case is a function of the specimen and of whether it is to be bad.
"""

import re

import pytest
from sections import STT_COMMON, NameTable, add_source_link, digest_of, set_symbol_type
from specimen import (
    RBX,
    RDI,
    RDX,
    RSI,
    RSP,
    ST0,
    XMM0,
    XMM1,
    Die,
    Form,
    Places,
    Ranges,
    Sequence,
    Specimen,
    Unit,
    addr,
    breg,
    compile_unit,
    expression,
    fbreg,
    linkage,
    member,
    op,
    parameter,
    pieces,
    reg,
    variable,
)
from tools import AOTSYM_SANITIZED, aotsym, run
from verdicts import findings

CASES = []
CIE = ".long 12, -1; .byte 1, 0, 1, 0x78, 16, 0x0c, 7, 8"  # the frame is at rsp+8


def case(rule):
    def register(change):
        CASES.append(pytest.param(rule, change, id=f"{rule}-{change.__name__}"))

    return register


def at_entry(where):
    return Places([("Add", ".Lcall", where)])


def in_body(where):
    return Places([(".Lbody", ".Lcall", where)])


def split_symbols(binary):
    run("objcopy", "--only-keep-debug", binary, f"{binary}.dbg")
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={binary}.dbg", binary)


@case("unit-invalid")
def version(s, bad):
    s.native.version = 9 if bad else 3


@case("unit-invalid")
def root(s, bad):
    s.native.root.tag = "namespace" if bad else "partial_unit"


@case("abbreviation-invalid")
def repeated_attribute(s, bad):
    s.start.set(decl_line=3)
    s.start.repeated = ["decl_line"] * bad


@case("entry-unreadable")
def unknown_code(s, bad):
    s.start.set(external=Form("flag", ".byte 1, 127" if bad else ".byte 1"))


@case("entry-unreadable")
def nesting(s, bad):
    parent = s.native.root
    for _ in range(256 + bad):
        parent = parent.add(Die("namespace", name="n")).children[-1]


@case("attribute-invalid")
def line_as_text(s, bad):
    s.start.set(decl_line="3" if bad else Form("data2", ".short 3"))


@case("reference-dangling")
def inside_entry(s, bad):
    s.local.set(type=Form("ref_addr", f".long {s.int.label}+{int(bad)}"))


@case("reference-dangling")
def to_offset_zero(s, bad):
    s.local.set(type=Form("ref4", ".long 0") if bad else None)


@case("reference-wrong-kind")
def as_type(s, bad):
    s.local.set(type=s.shop if bad else s.long)


@case("reference-wrong-kind")
def as_specification(s, bad):
    s.static.set(specification=s.declaration if bad else s.total)


@case("string-invalid")
def past_the_section(s, bad):
    s.append(".debug_str", '.string "abc"')
    s.start.set(name=Form("strp", f".long {4 if bad else 2}"))


@case("string-offset-invalid")
def merged_tail(s, bad):
    s.append(".debug_str", '.string "ab"; .string "cd"')
    s.append(".debug_str_offsets", f".long 12; .short 5, 0; .long 0, {4 if bad else 3}")


@case("range-invalid")
def backwards(s, bad):
    s.block.at(".Lback", ".Lcall" if bad else ".Lback")


@case("range-invalid")
def missing_list(s, bad):
    ranges = Form("sec_offset", ".long 999") if bad else Ranges([(".Lbody", ".Lback")])
    s.block.set(low_pc=None, high_pc=None, ranges=ranges)


@case("range-overlap")
def siblings(s, bad):
    s.add.add(Die("try_block").at(".Lcall" if bad else ".Lback", ".Lleave"))


@case("range-overlap")
def own_ranges(s, bad):
    ranges = Ranges([(".Lbody", ".Lback"), (".Lcall" if bad else ".Lback", ".Lleave")])
    s.block.set(low_pc=None, high_pc=None, ranges=ranges)


@case("range-outside-parent")
def block(s, bad):
    s.block.add(Die("lexical_block").at(".Lcall", ".Lleave" if bad else ".Lback"))


@case("range-outside-parent")
def empty_unit(s, bad):
    s.native.root.at("_start", "_start")
    if not bad:
        s.start.at("_start", "_start")


@case("location-invalid")
def index_past_table(s, bad):
    s.append(".debug_loclists", f".long 13; .short 5, 8; .long 1, {4 + bad}; .byte 0")


@case("location-invalid")
def cut_expression(s, bad):
    s.local.set(location=expression(op("addr", ".long 0" if bad else ".quad hydrated")))


@case("location-invalid")
def missing_locations(s, bad):
    s.append(".debug_loc", ".quad 0, 0")
    s.local.set(location=Form("sec_offset", f".long {9999 if bad else 0}"))


@case("line-table-invalid")
def going_back(s, bad):
    s.lines.rows.append((".Lcall" if bad else ".Lback", 13))


@case("line-table-invalid")
def directory(s, bad):
    s.managed.directory_index = int(bad)


@case("line-table-invalid")
def shared_table(s, bad):
    s.native.root.set(stmt_list=Form("sec_offset", ".long 0") if bad else None)


@case("file-index-invalid")
def in_declaration(s, bad):
    s.local.set(decl_file=3 if bad else 2)


@case("file-index-invalid")
def in_row(s, bad):
    s.lines.rows.append((".Lleave", 13, 3 if bad else 2))


@case("line-table-invalid")
def opcode_length(s, bad):
    s.lines.rows.append((f".Lleave; .byte 0, {2 + bad}, 4, 1, 1", 13))  # a discriminator


@case("reference-dangling")
def sibling(s, bad):
    s.add.set(sibling=s.ping if bad else s.handler)


@case("call-site-misplaced")
def unannounced(s, bad):
    s.start.add(Die("GNU_call_site")).set(GNU_all_call_sites=None if bad else True)


@case("unwind-invalid")
def record_without_cie(s, bad):
    s.append(".debug_frame", f"{CIE}; .long 20, {99 if bad else 0}; .quad _start, start_end-_start")


@case("unwind-range-mismatch")
def replacement(s, bad):
    s.append(".debug_frame", f"{CIE}; .long 20, 0; .quad {'Ping' if bad else '_start'}, 5")


@case("unwind-range-mismatch")
def replacement_of_the_tail(s, bad):
    s.append(".debug_frame", f"{CIE}; .long 20, 0; .quad _start+5, start_end-_start-{5 - bad}")


@case("unwind-range-mismatch")
def two_records(s, bad):
    s.edit("    syscall", ".cfi_endproc; .cfi_startproc; syscall")
    s.native.root.set(language=4 if bad else 0x8001)  # C++, or assembly


@case("build-id-mismatch")
def other_build(s, bad):
    def relink(binary):
        split_symbols(binary)
        run("ld", f"{binary}.o", "-s", "--build-id=" + ("md5" if bad else "sha1"), "-o", binary)

    s.after_link = relink if bad else split_symbols


@case("debuglink-mismatch")
def changed_symbols(s, bad):
    def append(binary):
        split_symbols(binary)
        with open(f"{binary}.dbg" if bad else binary, "ab") as file:
            file.write(b"\0")

    s.after_link = append


@case("dead-code")
def dropped_function(s, bad):
    dropped = Die("subprogram", name="dropped")
    s.native.root.add(dropped.at(0, 20) if bad else dropped)


@case("dead-code")
def dropped_lines(s, bad):
    s.native.sequences.append(
        Sequence([(0, 1)], "20") if bad else Sequence([("_start", 1)], "start_end")
    )


@case("range-outside-code")
def unit_with_data(s, bad):
    extra = ("body_lsda", "handler_lsda") if bad else ("Add", "Handler")
    s.native.root.set(high_pc=None, ranges=Ranges([("_start", "start_end"), extra]))


@case("symbol-mismatch")
def longer_alias(s, bad):
    end = "Ping" if bad else "Handler"
    s.edit(".Lend:", f".Lend: .set Old, Add; .type Old, @function; .size Old, {end}-Add")


@case("unwind-range-mismatch")
def short_function(s, bad):
    if bad:
        s.start.at("_start", "_start+5")
        s.edit(".size _start, .-_start", ".size _start, 5")
    else:  # a jump table after a method
        s.edit(".size Ping, .-Ping", ".long 1; .size Ping, .-Ping")


@case("address-table-mismatch")
def unlisted_method(s, bad):
    s.managed.listed = [("Add", "Handler"), ("Handler", "Ping" if bad else ".Lend")]


@case("line-outside-unit")
def foreign_lines(s, bad):
    s.managed.sequences.append(
        Sequence([("_start", 3)], "start_end") if bad else Sequence([("Ping", 0)], ".Lend")
    )


@case("line-ends-early")
def empty_last_row(s, bad):
    s.lines.end = ".Lback"
    if not bad:
        s.managed.sequences.append(Sequence([(".Lback", 12)], "Handler"))


@case("member-outside-type")
def last_field(s, bad):
    s.order.add(member("Last", s.triple, 12 + bad))


@case("pieces-size-mismatch")
def whole_words(s, bad):
    s.local.set(type=s.triple, location=in_body(pieces((reg(RSI), 8), (reg(RDI), 8 if bad else 4))))


@case("location-outside-function")
def next_method(s, bad):
    s.local.set(location=Places([(".Lbody", ".Lend" if bad else "Ping", fbreg(-36))]))


@case("register-mismatch")
def x87(s, bad):
    s.local.set(type=s.double, location=in_body(reg(ST0 if bad else ST0 - 1)))


@case("register-mismatch")
def integer_in_vector(s, bad):
    s.local.set(type=s.long if bad else s.double, location=in_body(reg(XMM1)))


@case("register-mismatch")
def struct_in_vector(s, bad):
    halves = pieces((reg(XMM0), 8), (reg(XMM1), 8))
    s.local.set(type=s.pair, location=in_body(halves if bad else reg(XMM0)))


@case("register-mismatch")
def too_small(s, bad):
    s.local.set(type=s.triple if bad else s.long, location=in_body(reg(RSI)))


@case("base-register-invalid")
def ambient_stack_pointer(s, bad):
    s.local.set(location=in_body(breg(XMM1 if bad else RSP, 8)))


@case("pieces-reversed")
def swapped(s, bad):
    swapped = pieces((reg(2), 8), (reg(RDX), 8))
    s.both.set(location=at_entry(swapped) if bad else in_body(swapped))


@case("static-misplaced")
def second_pointer(s, bad):
    last = op("deref") if bad else op("plus_uconst", ".uleb128 8")
    s.static.set(location=expression(addr("__GCSTATICSShop_Order"), op("deref"), last))


@case("static-misplaced")
def reference_outside_heap(s, bad):
    s.static.set(location=expression(addr("__NONGCSTATICSShop_Order")))
    s.static.set(type=s.order_reference if bad else s.long)


@case("thread-static-misplaced")
def bookkeeping(s, bad):
    per_thread = [op("const1u", ".byte 0"), op("form_tls_address")]
    start = [addr("__TypeThreadStaticIndexShop_Order")] if bad else per_thread
    s.static.set(location=expression(*start, op("deref")))


@case("array-stride-mismatch")
def rounded_struct(s, bad):
    s.triple.set(byte_size=16)
    if not bad:
        s.edit("0xe000000c", "0xe0000010")


@case("type-size-mismatch")
def larger_class(s, bad):
    s.order.children.remove(s.total)
    s.order.add(member("Total", s.int, 16))
    for entry in (s.order, s.order_declaration):
        entry.set(byte_size=25 if bad else 20)


@case("declaration-size-mismatch")
def no_size(s, bad):
    s.shop.add(Die("class_type", name="Order" if bad else "NeverDefined", declaration=True))


@case("declaration-size-mismatch")
def other_size(s, bad):
    s.shop.add(Die("class_type", name="Pair", byte_size=16 + bad, declaration=True))


@case("type-name-ambiguous")
def namesake(s, bad):
    (s.shop if bad else s.root).add(Die("structure_type", name="Pair", byte_size=4))


@case("this-mismatch")
def next_entry(s, bad):
    s.add.set(object_pointer=s.count if bad else None)


@case("this-mismatch")
def misnamed_integer(s, bad):
    s.root.add(Die("pointer_type", type=s.order_declaration))
    s.this.set(type=s.int if bad else s.root.children[-1])


def instantiate(s, argument, method):
    for entry in (s.order, s.order_declaration):
        entry.set(name=f"Order<{argument}>")
    s.declaration.set(linkage_name=linkage(method))


@case("shared-code-typed")
def one_instance_of_several(s, bad):
    instantiate(s, "int, long", "Shop.Order<int, T>.Add" if bad else "Shop.Order<int, long>.Add")


@case("shared-code-typed")
def value_type_or_any_class(s, bad):
    instantiate(s, "DateTime" if bad else "__Canon", "Shop.Order<T>.Add")


@case("shared-code-typed")
def one_method_of_several(s, bad):
    name = linkage("Shop.Order.Add <shared with Shop.Cart.Put>")
    s.add.set(specification=None, linkage_name=name)
    s.handler.set(specification=None, linkage_name=name)
    s.root.add(Die("reference_type", type=s.order_declaration if bad else s.object, byte_size=8))
    s.this.set(type=s.root.children[-1])


@case("funclet-not-split")
def covered_by_body(s, bad):
    s.root.children.remove(s.handler)
    if bad:
        s.add.at("Add", "Ping")


@case("line-borrowed")
def runs_on(s, bad):
    s.handler_lines.end = ".Lend"
    if not bad:
        s.handler_lines.rows.append(("Ping", 0))


@case("declaration-line-false")
def placeholder(s, bad):
    s.declaration.set(decl_line=1)
    s.lines.rows[0] = ("Add", 1, 2 if bad else 1)


@case("prologue-end-missing")
def unmarked(s, bad):
    s.lines.rows = [("Add", 10), (".Lbody", 11 if bad else 0)]


@case("prologue-end-missing")
def in_second_sequence(s, bad):
    s.lines.rows[:2] = [(".Lbody", 11) if bad else s.lines.rows[1]]
    s.managed.sequences.append(Sequence([("Add", 10)], ".Lbody"))


@case("prologue-end-missing")
def hidden_start(s, bad):
    s.lines.rows = [("Add", 10 if bad else 0), (".Lback", 12)]


@case("parameter-missing")
def optimized_out(s, bad):
    s.rate.set(location=None)
    if bad:
        s.add.children.remove(s.rate)


@case("method-without-entry")
def no_entry(s, bad):
    if bad:
        s.root.children.remove(s.ping)
    else:
        s.native.root.children.remove(s.start)


@case("length-missing")
def endless(s, bad):
    bound = Form("data8", ".quad -1") if bad else expression(op("lit2"))
    s.subrange.set(count=None, upper_bound=bound)


@case("name-mangled")
def old_symbol(s, bad):
    s.ping.set(linkage_name="Shop_Order__Ping" if bad else linkage("Shop.Örder_.Ping(int)"))


@case("type-symbol-missing")
def bare_table(s, bad):
    s.append(".rodata", "_ZTV4Bare: .quad 0" + ("" if bad else "; .type _ZTV4Bare, @object"))


@case("type-symbol-missing")
def bare_table_that_is_an_object(s, bad):
    table = "_ZTV4Bare: .quad 0; .type _ZTV4Bare, @object; .size _ZTV4Bare, 8"
    s.append(".data" if bad else ".data.rel.ro", table)


@case("dehydrated-data-unreadable")
def overfull_stream(s, bad):
    s.edit(".byte 8<<3|1\n", f".byte {9 if bad else 8}<<3|1\n")


@case("dehydrated-data-unreadable")
def stream_that_states_its_end(s, bad):
    header = f".size __dehydrated_data, 32; .long hydrated-., {20 if bad else 19}"
    s.edit(".long hydrated-.", header)


@case("unit-not-split")
def many_methods(s, bad):
    method = "m{0}: .cfi_startproc; .cfi_lsda 0x1b, body_lsda; ret; .cfi_endproc\n"
    s.edit(".Lend:", "".join(map(method.format, range(999))) + ".Lend:")
    methods = [
        Die("subprogram", linkage_name=linkage("M")).at(f"m{i}", f"m{i}+1") for i in range(999)
    ]
    if not bad:
        s.root.at("Add", "m998")
        last = compile_unit("Shop/2", "NetRuntime", "m998", ".Lend", methods.pop())
        s.units.append(Unit(last, [], [("m998", ".Lend")]))
    s.root.add(*methods)


@case("variable-name-repeated")
def two_sums(s, bad):
    (s.block if bad else s.add).add(variable("sum", s.long))


@case("runtime-fact-missing")
def renamed_field(s, bad):
    field = member("_count" if bad else "_ticks", s.long, 0)
    duration = Die("structure_type", field, name="TimeSpan", byte_size=8)
    s.root.add(Die("namespace", duration, name="System"))


@case("fields-missing")
def never_created(s, bad):
    base = Die("inheritance", type=s.order, data_member_location=0)
    s.shop.add(Die("class_type", base, name="Rush", byte_size=32 if bad else 24))


def inline(s, start=".Lbody", end=".Lback", name="Shop.Order.Check"):
    """A copy of a method, in the block of Order.Add."""
    origin = Die("subprogram", name=name, linkage_name=name, inline=1)
    copy = Die("inlined_subroutine", abstract_origin=origin, call_file=1, call_line=20)
    s.root.add(origin)
    s.block.add(copy.at(start, end))
    return copy


@case("range-outside-parent")
def copy_outside_block(s, bad):
    inline(s, ".Lcall", ".Lleave" if bad else ".Lback")


@case("range-outside-parent")
def copy_outside_copy(s, bad):
    inline(s, ".Lcall", ".Lback").add(inline(s, ".Lbody" if bad else ".Lcall", ".Lback"))
    s.block.children.pop()


@case("range-overlap")
def sibling_copies(s, bad):
    inline(s, ".Lbody", ".Lback" if bad else ".Lcall")
    inline(s, ".Lcall", ".Lback")


@case("file-index-invalid")
def file_of_inlined_call(s, bad):
    inline(s).set(call_file=3 if bad else 2)


@case("inlined-call-invalid")
def copy_of_nothing(s, bad):
    copy = inline(s)
    (copy if bad else copy.attributes["abstract_origin"]).set(abstract_origin=None, name=None)


@case("inlined-call-invalid")
def copy_of_compiled_method(s, bad):
    inline(s).set(abstract_origin=s.ping if bad else s.declaration)


@case("inlined-call-invalid")
def unknown_call_line(s, bad):
    inline(s).set(call_line=None if bad else 0)


@case("inlined-call-invalid")
def copy_outside_function(s, bad):
    copy = inline(s, "_start", "start_end").set(abstract_origin=s.start, call_line=None)
    s.block.children.pop()
    if bad:
        s.native.root.children = [copy.set(abstract_origin=None)]
    else:
        s.start.add(copy)


@case("inlined-call-invalid")
def alias_entry(s, bad):
    inline(s)
    inline(s, ".Lcall" if bad else ".Lbody", name="Order.Check").set(high_pc=None)


@case("inlined-call-invalid")
def alias_symbol(s, bad):
    inline(s)
    s.edit(".Lcall:" if bad else ".Lbody:", "alias: " + (".Lcall:" if bad else ".Lbody:"))
    s.after_link = lambda binary: set_symbol_type(binary, "alias", STT_COMMON)


def add_call_site(function, return_pc, callee, **attributes):
    site = Die("call_site", call_return_pc=Form("addr", f".quad {return_pc}"), call_origin=callee)
    function.set(call_all_calls=True).add(site.set(**attributes))


@case("call-site-false")
def after_no_call(s, bad):
    add_call_site(s.add, ".Lcall" if bad else ".Lback", s.ping)


@case("call-site-false")
def in_another_function(s, bad):
    add_call_site(s.handler if bad else s.add, ".Lback", s.ping)


@case("call-site-false")
def call_for_jump(s, bad):
    add_call_site(s.add, ".Lback", s.ping, call_tail_call=bad or None)


@case("call-site-false")
def callee_has_namesake(s, bad):
    s.ping.set(linkage_name=linkage("Shop.Order.Add" if bad else "Shop.Order.Add(int)"))
    add_call_site(s.add, ".Lback", s.ping)


@case("call-target-mismatch")
def other_callee(s, bad):
    s.root.add(Die("subprogram", linkage_name=linkage("Shop.Order.Ping"), declaration=True))
    add_call_site(s.add, ".Lback", s.declaration if bad else s.root.children[-1])


@case("call-target-mismatch")
def operand_that_looks_like_a_call(s, bad):
    s.edit("    call Ping", "movl $0, -24(%rsp)" if bad else "call Ping")
    add_call_site(s.add, ".Lback", s.ping)


@case("call-target-mismatch")
def unlisted_tail_call(s, bad):
    s.edit("    ret\n.Lslow:", "je Ping\n.Lfirst: jmp Ping\n.Lslow:")
    for label in [".Lslow"] if bad else [".Lfirst", ".Lslow"]:
        add_call_site(s.add, label, s.ping, call_tail_call=True)


@case("line-inside-instruction")
def row(s, bad):
    s.lines.rows.insert(2, (".Lcall+1" if bad else ".Lcall", 11))


@case("range-inside-instruction")
def block_end(s, bad):
    if bad:
        s.block.at(".Lbody", ".Lback-1")
    else:
        s.local.set(location=Places([(".Lbody", ".Lback-1", reg(RSI))]))


@case("unwind-stack-mismatch")
def epilogue(s, bad):
    s.edit(
        "add $24, %rsp; .cfi_def_cfa_offset 24",
        "lea 24(%rsp), %rsp" + "; .cfi_def_cfa_offset 24" * (not bad),
    )


@case("unwind-stack-mismatch")
def after_epilogue(s, bad):
    rows = ".cfi_offset rbp, -16; .cfi_offset rbx, -24"
    s.edit(".cfi_restore_state", rows + ("" if bad else "; .cfi_def_cfa_offset 48"))


@case("unwind-stack-mismatch")
def frame_pointer(s, bad):
    s.edit(
        ".Lbody:",
        f"lea {24 if bad else 32}(%rsp), %rbp; .cfi_def_cfa rbp, 16; sub %rax, %rsp\n.Lbody:",
    )
    s.edit("add $24, %rsp; .cfi_def_cfa_offset 24", "lea -8(%rbp), %rsp; .cfi_def_cfa rsp, 24")


@case("unwind-register-mismatch")
def wrong_slot(s, bad):
    s.edit(".cfi_offset rbx, -24", ".cfi_offset rbx, -32" if bad else ".cfi_undefined rbx")


@case("unwind-register-mismatch")
def unsaved(s, bad):
    s.edit("inc %eax", "inc %r12d" if bad else "test %r12d, %r12d")


@case("argument-misplaced")
def neighbour(s, bad):
    s.rate.set(location=at_entry(reg(XMM1)) if bad else in_body(reg(XMM1)))


@case("argument-misplaced")
def on_the_stack(s, bad):
    wide = Die("structure_type", member("A", s.pair, 0), member("B", s.long, 16), name="Wide")
    s.shop.add(wide.set(byte_size=24))
    s.both.set(type=wide, location=at_entry(breg(RSP, 0 if bad else 8)))


@case("argument-misplaced")
def generic_context(s, bad):
    s.declaration.set(linkage_name=linkage("Shop.Order.Add" if bad else "Shop.Order.Add<T>"))
    s.count.set(location=at_entry(reg(RDX)))
    s.both.set(location=None)


@case("argument-misplaced")
def result_address(s, bad):
    wide = Die("structure_type", member("A", s.long, 0), name="Wide", byte_size=24)
    s.shop.add(wide)
    s.declaration.set(type=s.pair if bad else wide)
    s.count.set(location=at_entry(reg(RDX)))
    s.both.set(location=None)
    s.rate.set(location=at_entry(reg(XMM0)))


@case("argument-misplaced")
def captured_this(s, bad):
    s.this.set(name="__closure", artificial=None)
    captured = parameter("this", s.order_reference, ("Add", ".Lcall", breg(RDI, 8)))
    s.add.children.insert(1, captured.set(artificial=None if bad else True))
    s.add.set(object_pointer=captured)


@case("location-stale")
def across_call(s, bad):
    s.local.set(location=expression(reg(RSI if bad else RBX)))


@case("code-undecodable")
def junk(s, bad):
    s.edit("    syscall", ".byte 0x06" if bad else "ud2")


def one_source(s, url="https://host/Order.cs", **facts):
    add_source_link(s, {"Order.cs": url}, {"Order.cs": facts})


@case("source-link-invalid")
def later_format(s, bad):
    add_source_link(s, {}, {"Order.cs": {}}, format=2 if bad else 1, more="is allowed")


@case("source-link-invalid")
def wildcard_in_url(s, bad):
    one_source(s, "https://host/*" if bad else "https://host/%2A")


@case("source-link-invalid")
def checksum(s, bad):
    one_source(s, checksum="sha1:" + "0" * (39 if bad else 40))


@case("source-link-invalid")
def embedded_text(s, bad):
    one_source(s, checksum=digest_of(b"class A;"), text=b"class B;" if bad else b"class A;")


@case("source-link-invalid")
def embedded_place(s, bad):
    place = {"offset": 0, "size": 99, "inflatedSize": 8}
    one_source(s, **({"embedded": place} if bad else {"text": b""}))


@case("source-link-credentials")
def password(s, bad):
    one_source(s, "https://me:secret@host/a.cs" if bad else "https://host/me:not@secret/a.cs")


@case("source-link-credentials")
def token(s, bad):
    one_source(s, "https://host/a.cs?at=1&" + ("private_token=x" if bad else "path=token"))


@case("source-link-insecure")
def plain_http(s, bad):
    one_source(s, "http://127.0.0.1.invalid/a.cs" if bad else "http://127.0.0.1:8/a.cs")


@case("source-file-unlisted")
def other_file(s, bad):
    add_source_link(s, {}, {"Other.cs" if bad else "Order.cs": {}})


@case("source-file-unlisted")
def file_with_only_an_inlined_call(s, bad):
    inline(s).set(call_file=2, call_line=20 if bad else 0)
    add_source_link(s, {}, {"Order.cs": {}})


@case("name-table-mismatch")
def table_name(s, bad):
    table = NameTable()
    table.code[2].name += "g" * bad
    table.add_to(s)


@case("name-table-mismatch")
def table_range(s, bad):
    table = NameTable()
    table.code[0].end = ".Lslow" if bad else "Handler"
    table.add_to(s)


@case("name-table-mismatch")
def table_lacks_method(s, bad):
    table = NameTable()
    table.code = table.code[: 2 if bad else 3]
    table.add_to(s)


@case("name-table-mismatch")
def table_invents_method(s, bad):
    table = NameTable()
    table.add_filler(s, is_method=bad)
    table.add_to(s)


@case("name-table-mismatch")
def table_line(s, bad):
    table = NameTable()
    table.rows[1] = (".Lbody", 99 if bad else 11)
    table.add_to(s)


@case("name-table-mismatch")
def table_row_ends_early(s, bad):
    table = NameTable()
    table.rows.insert(2, (".Lcall", 12 if bad else 11))
    table.add_to(s)


@case("name-table-mismatch")
def table_line_runs_on(s, bad):
    table = NameTable()
    table.rows[-1] = (".Lmore" if bad else "Ping", 0)
    table.add_to(s)


@case("name-table-mismatch")
def table_file(s, bad):
    NameTable(file="Other.cs" if bad else "Order.cs").add_to(s)


@case("name-table-mismatch")
def table_lacks_copy(s, bad):
    NameTable().add_to(s)
    inline(s, ".Lcall", ".Lback" if bad else ".Lcall")


@case("name-table-mismatch")
def table_magic(s, bad):
    NameTable(magic="JUNK" if bad else "AOTN").add_to(s)


def verify_changed(folder, change, bad):
    specimen = Specimen()
    change(specimen, bad)
    # libdwarf leaks when it reports an error.
    env = {"ASAN_OPTIONS": f"detect_leaks={int(not bad)}"}
    return findings(specimen.build(folder), "--deep", tool=AOTSYM_SANITIZED, env=env)


@pytest.mark.parametrize(("rule", "change"), CASES)
def test_rule_is_tripped(rule, change, tmp_path):
    assert rule in verify_changed(tmp_path, change, bad=True)


@pytest.mark.parametrize(("rule", "change"), CASES)
def test_near_miss_is_clean(rule, change, tmp_path):
    assert verify_changed(tmp_path, change, bad=False) == {}


def test_every_rule_has_a_case():
    rules = re.findall(r"^### (.*)", aotsym("verify", "--explain", "all").stdout, re.MULTILINE)
    assert {item.values[0] for item in CASES} == set(rules)


def test_specimen_is_well_formed_for_llvm(tmp_path):
    run("llvm-dwarfdump-19", "--verify", Specimen().build(tmp_path))
