#include "dwarfgen/lines/faults.h"

/* The JIT leaves a null to the hardware only for an offset within the first page. */
enum { NULL_AREA_SIZE = 4096 };

static register_set frame_registers(enum arch arch)
{
    return register_bit(stack_pointer_of(arch)) | register_bit(frame_pointer_of(arch));
}

unsigned barrier_register(enum arch arch)
{
    enum { ARM64_X14 = 14 };
    return arch == ARCH_X64 ? X64_RDI : ARM64_X14;
}

bool insn_accesses_field(enum arch arch, const struct insn *insn)
{
    return (insn->memory.access & (ACCESS_READ | ACCESS_WRITE)) && !insn->memory.is_indexed &&
           (register_bit(insn->memory.base) & ~frame_registers(arch)) &&
           (uint32_t)insn->memory.displacement < NULL_AREA_SIZE;
}

/* The compiler keeps a static that is a reference in an object, and only that object's address at a
 * fixed place. */
static bool loads_statics(enum arch arch, const struct insn *insn, size_t insns_before)
{
    if (!(insn->memory.access & ACCESS_READ) || insn->memory.is_indexed)
        return false;
    if (arch == ARCH_X64)
        return insn->memory.base == NO_REGISTER;
    return insns_before >= 2 && insn[-2].operation == OP_SET_ADDRESS &&
           insn[-1].operation == OP_ADD && insn[-1].source == insn[-2].dest &&
           insn[-1].dest == insn->memory.base;
}

/* Takes the registers that are not null past one instruction. */
static register_set pass_insn(enum arch arch, const struct insn *insn, register_set not_null)
{
    if (insn->memory.access & (ACCESS_READ | ACCESS_WRITE))
        not_null |= register_bit(insn->memory.base);
    bool gives_address = insn->operation == OP_SET_ADDRESS ||
                         (insn->operation == OP_ADD &&
                          (register_bit(insn->source) & (not_null | frame_registers(arch))));
    not_null &= ~insn->writes;
    if (insn->allocates)
        return not_null | convention_of(arch).first_results;
    return gives_address ? not_null | register_bit(insn->dest) : not_null;
}

const bool *faults_find(struct method_work *w, const struct code_blocks *blocks)
{
    bool *can_fault = arena_array(&w->scratch, bool, w->code.insns.count);
    register_set *at_start = arena_array(&w->scratch, register_set, blocks->count);
    for (size_t i = 0; i < blocks->count; i++)
        at_start[i] = blocks->items[i].entry == BLOCK_FOLLOWS ? ~(register_set)0 : 0;
    if (w->method->has_this)
        at_start[0] = register_bit(w->arch == ARCH_X64 ? X64_RDI : 0);

    for (bool needs_sweep = true; needs_sweep;) {
        needs_sweep = false;
        for (size_t i = 0; i < blocks->count; i++) {
            register_set not_null = at_start[i];
            for (uint32_t k = blocks->items[i].first; k < blocks->items[i].end; k++) {
                const struct insn *insn = &w->code.insns.items[k];
                unsigned base = insn->calls_barrier ? barrier_register(w->arch) : insn->memory.base;
                can_fault[k] = (insn->calls_barrier || insn_accesses_field(w->arch, insn)) &&
                               !(register_bit(base) & not_null);
                not_null = pass_insn(w->arch, insn, not_null);
                if (loads_statics(w->arch, insn, k - blocks->items[i].first))
                    not_null |= register_bit(insn->memory.moved[0]);
            }
            graph_each (next, blocks->graph.after, i) {
                needs_sweep |= *next <= i && (at_start[*next] & ~not_null);
                at_start[*next] &= not_null;
            }
        }
    }
    return can_fault;
}
