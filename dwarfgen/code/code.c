#include "dwarfgen/code/code.h"

#include "base/text.h"
#include "image/code/x64_cache.h"

/* How far before an indirect jump the instructions that find its table can be. */
enum { SWITCH_WINDOW = 8 };
/* In bytes, rounded up. */
enum { LONGEST_INSN = 16 };

uint64_t code_address(const struct code *code, size_t index)
{
    if (index < code->insns.count)
        return code->insns.items[index].vaddr;
    return vec_last(&code->insns)->vaddr + vec_last(&code->insns)->size;
}

static bool add_edge(struct code *code, size_t from, uint64_t target, bool is_exceptional)
{
    size_t to = code_index(code, target);
    if (from >= code->insns.count || to == code->insns.count ||
        code->insns.items[to].vaddr != target)
        return false;
    vec_push(&code->edges, (struct edge){(uint32_t)from, (uint32_t)to, is_exceptional});
    return true;
}

uint64_t code_address_made_at(const struct code *code, size_t index)
{
    const struct insn *insn = &code->insns.items[index], *next = insn + 1;
    if (insn->operation != OP_SET_ADDRESS)
        return 0;
    bool is_completed = code->arch == ARCH_ARM64 && index + 1 < code->insns.count &&
                        next->operation == OP_ADD && next->source == insn->dest &&
                        next->dest == insn->dest;
    return (uint64_t)insn->value + (is_completed ? (uint64_t)next->value : 0);
}

/* A switch adds an entry of a table of 32-bit offsets to an address in the method. The table's
 * length is not at hand, so it is read for as long as its entries name instructions, up to the
 * next table or the end of the method's constants. An edge too many costs locations, and never
 * makes a false one. From the switch that resumes a method, it can cost all of them. */
static void add_switch_edges(struct code *code, const struct model *model,
                             const struct method *method, size_t jump, uint64_t *table_limit)
{
    uint64_t base = 0, table = 0;
    for (size_t i = jump > SWITCH_WINDOW ? jump - SWITCH_WINDOW : 0; i < jump; i++) {
        uint64_t vaddr = code_address_made_at(code, i);
        if (vaddr)
            *(span_holds(method->code, vaddr) ? &base : &table) = vaddr;
    }
    if (!base || !table)
        return;
    struct cursor entries = cursor_at(elf_file_at(model->image->binary, table), 0);
    while (table + entries.pos != *table_limit && cursor_left(&entries) >= 4) {
        uint32_t offset = cursor_u32(&entries);
        /* The base of a resumable method is its test for a resumption, which no case leads to. */
        bool is_padding = !offset && method->is_resumable;
        if (is_padding || !add_edge(code, jump, base + offset, false) ||
            intmap_get(&model->labels.constant_ends, table + entries.pos).number)
            break;
    }
    *table_limit = table;
}

static void add_clause_edges(struct code *code, const struct method *method)
{
    vec_each (clause, &method->clauses) {
        size_t first = code_index(code, clause->protected_code.start);
        size_t last = code_index(code, clause->protected_code.end) - 1;
        add_edge(code, first, clause->handler, true);
        add_edge(code, last, clause->handler, true);
        /* A resumption jumps into the middle, so the ends do not tell what holds within. */
        for (size_t i = first + 1; method->is_resumable && i < last && i < code->insns.count; i++)
            if (code->insns.items[i].flow == FLOW_CALL)
                add_edge(code, i, clause->handler, true);
    }
    /* A filter stands right before its handler, and is reached from wherever that is. */
    for (size_t i = 0, count = code->edges.count; i < count; i++) {
        struct edge edge = code->edges.items[i];
        struct frames frames = {(struct frame *)method->frames.items, method->frames.count, 0};
        const struct frame *before = frames_find(&frames, code->insns.items[edge.to].vaddr - 1);
        if (before && before->kind == FRAME_FILTER)
            add_edge(code, edge.from, before->start, true);
    }
}

static int by_origin(const void *a, const void *b)
{
    const struct edge *first = a, *second = b;
    return first->from != second->from ? ORDER(first->from, second->from)
                                       : ORDER(first->to, second->to);
}

static void find_edges(struct code *code, const struct model *model, const struct method *method)
{
    struct span inside = {method->code.start + 1, method->code.end}; /* not by recursion */
    uint64_t table_limit = 0;
    add_clause_edges(code, method);
    for (size_t i = code->insns.count; i-- > 0;) { /* backwards, to meet later tables first */
        const struct insn *insn = &code->insns.items[i];
        if (insn->flow == FLOW_JUMP_INDIRECT)
            add_switch_edges(code, model, method, i, &table_limit);
        else if (insn->flow == FLOW_CALL && span_holds(inside, insn->target))
            add_edge(code, i, insn->target, true); /* a finally block, without an exception */
        else if (insn->flow != FLOW_CALL && span_holds(method->code, insn->target))
            add_edge(code, i, insn->target, false);
        else if (insn->vaddr >= method->frames.items->end &&
                 span_holds(inside, code_address_made_at(code, i)))
            add_edge(code, i, code_address_made_at(code, i),
                     true); /* where a catch block resumes */
    }
    vec_sort(&code->edges, by_origin);
}

enum helper {
    HELPER_NONE,
    HELPER_STACK_PROBE,
    HELPER_WRITE_BARRIER,
    HELPER_THROW,
    HELPER_NEW,
    HELPER_DISPATCH
};

void code_find_helpers(const symbol_list *symbols, struct intmap *out)
{
    vec_each (symbol, symbols) {
        const char *name = text_after(symbol->name, "Rhp");
        if (name && text_equal(name, "StackProbe"))
            intmap_slot(out, symbol->entry.st_value)->number = HELPER_STACK_PROBE;
        else if (name && strstr(name, "AssignRef"))
            intmap_slot(out, symbol->entry.st_value)->number = HELPER_WRITE_BARRIER;
        else if (name && (text_equal(name, "ThrowEx") || text_equal(name, "Rethrow")))
            intmap_slot(out, symbol->entry.st_value)->number = HELPER_THROW;
        else if (name && text_after(name, "New"))
            intmap_slot(out, symbol->entry.st_value)->number = HELPER_NEW;
        else if (name && strstr(name, "InterfaceDispatch"))
            intmap_slot(out, symbol->entry.st_value)->number = HELPER_DISPATCH;
    }
}

bool code_is_dispatch(const struct intmap *helpers, uint64_t vaddr)
{
    return intmap_get(helpers, vaddr).number == HELPER_DISPATCH;
}

static void apply_convention(struct insn *insn, enum arch arch, const struct intmap *helpers,
                             struct span method)
{
    struct convention convention = convention_of(arch);
    bool is_inside = span_holds(method, insn->target) && insn->target != method.start;
    if (insn->flow == FLOW_RETURN) {
        insn->reads |= convention.results;
    } else if (insn->flow == FLOW_JUMP_INDIRECT || (insn->flow == FLOW_JUMP && !is_inside)) {
        insn->reads |= convention.arguments;
    } else if (insn->flow == FLOW_CALL && is_inside) { /* a funclet, which saves no register */
        insn->writes =
            ~(register_bit(stack_pointer_of(arch)) | register_bit(frame_pointer_of(arch)));
    } else if (insn->flow == FLOW_CALL) {
        enum helper helper = intmap_get(helpers, insn->target).number;
        insn->calls_barrier = helper == HELPER_WRITE_BARRIER;
        insn->allocates = helper == HELPER_NEW;
        insn->throws = helper == HELPER_THROW;
        insn->reads |= convention.arguments;
        insn->writes |= helper == HELPER_STACK_PROBE ? 0 : convention.clobbered;
    }
}

/* Counts the instruction at `offset` in. The bytes after it lead to the next, wherever that starts.
 */
static void add_index(struct code *code, size_t offset)
{
    uint32_t *indexes = &code->indexes.items[offset], index = (uint32_t)code->insns.count++;
    indexes[0] = index;
    for (size_t i = 1; i <= LONGEST_INSN; i++)
        indexes[i] = index + 1;
    code->indexes.count = offset + 1;
}

void code_decode(struct code *code, const struct model *model, const struct intmap *helpers,
                 const struct method *method)
{
    const struct image *image = model->image;
    struct cursor text = cursor_at(elf_file_at(image->binary, method->code.start), 0);
    struct bytes rest = cursor_bytes(&text, method->code.end - method->code.start);
    code->arch = image->arch;
    if (!code->cache)
        code->cache = x64_cache_new();
    code->insns.count = code->edges.count = code->indexes.count = 0;
    vec_reserve(&code->indexes, rest.size + LONGEST_INSN);

    for (uint64_t vaddr = method->code.start; rest.size;) {
        if (code->insns.count == code->insns.capacity)
            vec_reserve(&code->insns, 2 * code->insns.count + 1);
        struct insn *insn = &code->insns.items[code->insns.count];
        unsigned size = image->arch == ARCH_X64 ? x64_cache_decode(code->cache, rest, vaddr, insn)
                        : decode_arm64(rest, vaddr, insn) ? insn->size
                                                          : 0;
        if (!size) {
            code->insns.count = 0;
            return;
        }
        apply_convention(insn, image->arch, helpers, method->code);
        add_index(code, vaddr - method->code.start);
        vaddr += size;
        rest = (struct bytes){rest.data + size, rest.size - size};
    }
    if (code->insns.count)
        find_edges(code, model, method);
}

uint64_t code_fixed_callee(const struct code *code, size_t index)
{
    const struct insn *call = &code->insns.items[index];
    if (call->flow != FLOW_CALL || call->memory.access || index < 2)
        return 0;
    if (code->arch == ARCH_X64)
        return call[-1].dest == X64_RAX ? code_address_made_at(code, index - 1) : 0;
    bool is_pair = call[-1].operation == OP_ADD && call[-1].source == call[-2].dest &&
                   call[-1].dest == call[-2].dest;
    return is_pair ? code_address_made_at(code, index - 2) : 0;
}

bool code_runs_straight(const struct code *code, struct span span)
{
    for (size_t i = code_index(code, span.start), end = code_index(code, span.end); i < end; i++)
        if (code->insns.items[i].flow != FLOW_NEXT && !code->insns.items[i].calls_barrier)
            return false;
    return true;
}

void code_deinit(struct code *code)
{
    vec_deinit(&code->insns);
    vec_deinit(&code->edges);
    vec_deinit(&code->indexes);
    free(code->cache);
    code->cache = NULL;
}
