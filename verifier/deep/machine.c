#include "verifier/deep/machine.h"

void machine_enter(struct deep_machine *machine, const struct register_set *set)
{
    *machine = (struct deep_machine){0};
    for (uint32_t reg = 0; reg < set->general_count; reg++)
        if ((set->callee_saved >> reg & 1) || reg == set->return_address)
            machine->registers[reg].kind = VALUE_CALLERS;
    machine->registers[set->stack_pointer] =
        (struct deep_value){VALUE_IN_FRAME, set->entry_stack_off};
    machine->saved_at[set->return_address] = set->entry_stack_off; /* an x64 call pushes it */
}

static struct deep_value plus(struct deep_value value, uint64_t amount)
{
    if (value.kind != VALUE_CONSTANT && value.kind != VALUE_IN_FRAME)
        return (struct deep_value){0};
    return (struct deep_value){value.kind, (int64_t)((uint64_t)value.number + amount)};
}

static struct deep_value with_halfword(struct deep_value value, unsigned shift, uint64_t halfword)
{
    uint64_t kept = (uint64_t)value.number & ~((uint64_t)UINT16_MAX << shift);
    return value.kind == VALUE_CONSTANT
               ? (struct deep_value){VALUE_CONSTANT, (int64_t)(kept | halfword << shift)}
               : (struct deep_value){0};
}

/* The offset from the frame's address that a load or store uses, or 0. */
static int32_t slot_of(const struct deep_machine *m, const struct effect *effect)
{
    struct deep_value address = plus(m->registers[effect->base], (uint64_t)effect->amount);
    bool fits = address.number == (int32_t)address.number;
    return address.kind == VALUE_IN_FRAME && fits ? (int32_t)address.number : 0;
}

static struct deep_value result_of(const struct deep_machine *m, const struct effect *effect)
{
    const struct deep_value *registers = m->registers;
    switch (effect->kind) {
    case EFFECT_CONSTANT:
        return (struct deep_value){VALUE_CONSTANT, effect->amount};
    case EFFECT_HALFWORD:
        return with_halfword(registers[effect->reg], effect->other, (uint64_t)effect->amount);
    case EFFECT_OFFSET:
        return plus(registers[effect->base], (uint64_t)effect->amount);
    case EFFECT_ADD:
    case EFFECT_SUBTRACT: {
        uint64_t amount = (uint64_t)registers[effect->other].number;
        if (registers[effect->other].kind != VALUE_CONSTANT)
            break;
        return plus(registers[effect->base], effect->kind == EFFECT_ADD ? amount : -amount);
    }
    case EFFECT_LOAD:
        if (m->saved_at[effect->reg] && m->saved_at[effect->reg] == slot_of(m, effect))
            return (struct deep_value){VALUE_CALLERS, 0};
        break;
    default:
        break;
    }
    return (struct deep_value){0};
}

bool machine_step(struct deep_machine *m, const struct instruction *instruction)
{
    bool has_saved = false;
    for (size_t i = 0; i < EFFECT_LIMIT && instruction->effects[i].kind != EFFECT_NONE; i++) {
        const struct effect *effect = &instruction->effects[i];
        if (effect->kind == EFFECT_STORE) {
            if (m->registers[effect->reg].kind == VALUE_CALLERS && !m->saved_at[effect->reg]) {
                m->saved_at[effect->reg] = slot_of(m, effect);
                has_saved = true;
            }
            continue;
        }
        /* `ldp x29, x30, [x29]` reads both words before it changes its base. */
        const struct effect *second = effect + 1;
        struct deep_value result = result_of(m, effect);
        if (effect->kind == EFFECT_LOAD && i + 1 < EFFECT_LIMIT && second->kind == EFFECT_LOAD) {
            m->registers[second->reg] = result_of(m, second);
            i++;
        }
        m->registers[effect->reg] = result;
    }
    return has_saved;
}
