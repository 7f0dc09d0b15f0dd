#include "symbolize/site.h"

#include "base/memory.h"
#include "base/text.h"
#include "image/code/insn.h"

static bool is_write_barrier(const struct name_table *names, uint64_t vaddr)
{
    struct named_code code;
    char name[NAME_SIZE_LIMIT];
    return name_table_find_code(names, vaddr, &code) && code.kind == CODE_FUNCTION &&
           name_table_code_name(names, code.index, name) && text_after(name, "Rhp") &&
           strcasestr(name, "AssignRef");
}

/* On x64 that is `call [r10]` or `call [r11]`. On arm64 any indirect call may be one. */
static bool may_call_interface(enum arch arch, const struct insn *call)
{
    enum { X64_R10 = 10, X64_R11 = 11 };
    return !call->target &&
           (arch == ARCH_ARM64 || call->memory.base == X64_R10 || call->memory.base == X64_R11);
}

/* Leaves the cursor after the opcode, before which a `rep` and a REX prefix may stand. */
static uint8_t read_x64_opcode(struct cursor *c)
{
    uint8_t byte = cursor_u8(c);
    byte = byte == 0xf3 ? cursor_u8(c) : byte;
    return (byte & 0xf0) == 0x40 ? cursor_u8(c) : byte;
}

/* `div` and `idiv` are F7 /6 and F7 /7. arm64's division never faults. */
static bool is_x64_division(struct cursor c)
{
    return read_x64_opcode(&c) == 0xf7 && (cursor_u8(&c) >> 3 & 7) >= 6;
}

/* `movs` and `stos`, whose operands are implied. */
static bool is_x64_string_move(struct cursor c)
{
    uint8_t opcode = read_x64_opcode(&c) & ~1;
    return opcode == 0xa4 || opcode == 0xaa;
}

/* Managed code uses the frame pointer for nothing else (ETW_EBP_FRAMED in the JIT). Without a base,
 * an address is the program's own data, unless the compiler knew it to be null. */
static bool may_access_null(enum arch arch, const struct insn *insn)
{
    enum { NULL_PAGE_SIZE = 4096 };
    if (!(insn->memory.access & (ACCESS_READ | ACCESS_WRITE)))
        return false;
    if (insn->memory.base != NO_REGISTER)
        return insn->memory.base != stack_pointer_of(arch) &&
               insn->memory.base != frame_pointer_of(arch);
    return insn->memory.is_indexed || (uint32_t)insn->memory.displacement < NULL_PAGE_SIZE;
}

static bool decode(enum arch arch, const struct module *module, uint64_t vaddr, struct insn *out)
{
    return (arch == ARCH_X64 ? decode_x64 : decode_arm64)(module_at(module, vaddr), vaddr, out);
}

struct site site_read(enum arch arch, const struct module *module, uint64_t start, uint64_t vaddr)
{
    enum { ARM64_INSTRUCTION_SIZE = 4 };
    struct insn before = insn_blank(start, 0), next;
    if (arch == ARCH_ARM64 && vaddr > start)
        start = (vaddr - 1) & ~(uint64_t)(ARM64_INSTRUCTION_SIZE - 1);
    for (uint64_t at = start; at < vaddr; at += before.size)
        if (!decode(arch, module, at, &before))
            return (struct site){0};
    if (before.vaddr + before.size != vaddr)
        return (struct site){.is_known = true};
    if (!decode(arch, module, vaddr, &next))
        return (struct site){0};

    struct cursor code = cursor_at(module_at(module, vaddr), 0);
    bool follows_call = before.flow == FLOW_CALL;
    return (struct site){
        .is_known = true,
        .starts_instruction = true,
        .follows_call = follows_call,
        .call_may_fault = follows_call && (may_call_interface(arch, &before) ||
                                           is_write_barrier(module->names, before.target)),
        .dereferences =
            may_access_null(arch, &next) || (arch == ARCH_X64 && is_x64_string_move(code)),
        .divides = arch == ARCH_X64 && is_x64_division(code),
        .callee = follows_call ? before.target : 0,
    };
}

/* The types are those of RhThrowHwEx in the runtime's ExceptionHandling.cs. */
enum arrival arrival_of_exception(const char *name, size_t length)
{
    static const struct {
        const char *name;
        enum arrival arrival;
    } faults[] = {
        {"NullReferenceException", ARRIVAL_NULL_REFERENCE},
        {"AccessViolationException", ARRIVAL_NULL_REFERENCE},
        {"DataMisalignedException", ARRIVAL_NULL_REFERENCE},
        {"DivideByZeroException", ARRIVAL_ARITHMETIC},
        {"OverflowException", ARRIVAL_ARITHMETIC},
        {"ArithmeticException", ARRIVAL_ARITHMETIC},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        if (strlen(faults[i].name) == length && memcmp(faults[i].name, name, length) == 0)
            return faults[i].arrival;
    return ARRIVAL_CALL;
}

struct site_readings site_readings(struct site site, enum arrival arrival)
{
    bool call = site.follows_call, may_fault = site.dereferences || site.divides;
    if (!site.is_known)
        return (struct site_readings){true, arrival >= ARRIVAL_NULL_REFERENCE};
    switch (arrival) {
    case ARRIVAL_CALL:
        break;
    case ARRIVAL_CALL_OR_FAULT:
        return (struct site_readings){call, !call && may_fault};
    case ARRIVAL_CALL_OR_SIGNAL:
        return (struct site_readings){call, !call && site.starts_instruction};
    case ARRIVAL_NULL_REFERENCE:
        return (struct site_readings){call && (site.call_may_fault || !site.dereferences),
                                      site.dereferences};
    case ARRIVAL_ARITHMETIC:
        return (struct site_readings){call && !site.divides, site.divides};
    case ARRIVAL_UNKNOWN:
        return (struct site_readings){call, may_fault};
    }
    return (struct site_readings){call, false};
}
