/* code_pointers.c: which methods can be entered through a pointer.
 *
 * A method that cannot, and yet stands above an indirect call on a stack, was jumped to. So to miss
 * a pointer would invent a frame, while to see one too many only leaves a frame out. The program's
 * data is therefore searched for anything that reads as a method's address, whatever holds it:
 * vtables, their dehydrated form, reflection's tables or the loader's relocations. */
#include "base/text.h"
#include "dwarfgen/passes/pass.h"

/* This table lists every method, and the runtime only looks addresses up in it. */
#define STACK_TRACE_TABLE "_stacktrace_methodRVA_to_token_mapping"

static struct method *method_starting_at(const struct model *model, uint64_t vaddr)
{
    struct method *method = model_method_at(model, vaddr);
    return method && method->code.start == vaddr ? method : NULL;
}

void list_named_methods(struct method_work *w)
{
    VEC(uint64_t) starts = {0};
    for (size_t i = 0; i < w->code.insns.count; i++) {
        uint64_t vaddr = code_address_made_at(&w->code, i);
        if (vaddr && method_starting_at(w->program->model, vaddr))
            vec_push(&starts, vaddr);
    }
    array_assign(&w->method->named_methods, w->arena, &starts);
    vec_deinit(&starts);
}

struct pointer_search {
    const struct model *model;
    struct span code; /* around all methods */
    uint8_t *starts;  /* a bit for each of its bytes: whether a method starts there */
};

static void consider(const struct pointer_search *s, uint64_t vaddr)
{
    uint64_t offset = vaddr - s->code.start;
    if (offset < s->code.end - s->code.start && s->starts[offset / 8] >> offset % 8 & 1)
        method_starting_at(s->model, vaddr)->may_have_pointer = true;
}

/* An address is stored in 64 bits, or in 32 as its distance from the place where it is stored. */
static void search_section(const struct pointer_search *s, const struct section *section,
                           struct span skipped)
{
    struct bytes data = section->stored;
    for (size_t pos = 0; pos + sizeof(int32_t) <= data.size; pos++) {
        uint64_t vaddr = section->header.sh_addr + pos, absolute;
        int32_t distance;
        if (span_holds(skipped, vaddr))
            continue;
        memcpy(&distance, data.data + pos, sizeof distance);
        consider(s, vaddr + (uint64_t)distance);
        if (vaddr % sizeof absolute == 0 && pos + sizeof absolute <= data.size) {
            memcpy(&absolute, data.data + pos, sizeof absolute);
            consider(s, absolute);
        }
    }
}

/* Before .NET 11 its symbol has no size, so it is taken to end at the next. */
static struct span stack_trace_table(const struct model *model)
{
    const struct symbol *table = symbols_find(&model->labels.others, STACK_TRACE_TABLE);
    if (!table)
        return (struct span){0};
    struct span span = {table->entry.st_value, table->entry.st_value + table->entry.st_size};
    if (table->entry.st_size)
        return span;
    span.end = UINT64_MAX;
    vec_each (symbol, &model->image->symbols)
        if (symbol->entry.st_value > span.start && symbol->entry.st_value < span.end)
            span.end = symbol->entry.st_value;
    return span.end == UINT64_MAX ? (struct span){0} : span;
}

static void search_data(const struct model *model)
{
    const struct elf_file *binary = model->image->binary;
    struct pointer_search s = {
        model, {model->methods.items[0]->code.start, (*vec_last(&model->methods))->code.end}};
    s.starts = memory_zeroed((s.code.end - s.code.start) / 8 + 1, 1);
    vec_each (method, &model->methods) {
        uint64_t offset = (*method)->code.start - s.code.start;
        if (method_starting_at(model, (*method)->code.start) &&
            span_holds(s.code, (*method)->code.start))
            s.starts[offset / 8] |= 1 << offset % 8;
    }
    struct span skipped = stack_trace_table(model);
    vec_each (section, &binary->sections) {
        bool is_data = (section->header.sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) == SHF_ALLOC;
        if (is_data && !text_after(section->name, ".eh_frame")) {
            search_section(&s, section, skipped);
            mapping_evict(&binary->mapping, section->stored);
        }
    }
    free(s.starts);
}

/* An export is a second symbol on a method, which has no C# name. */
static void find_exports(const struct model *model)
{
    vec_each (label, &model->labels.code) {
        const struct code_label *before = label > model->labels.code.items ? label - 1 : NULL;
        if (!before || before->vaddr != label->vaddr || (before->identity && label->identity))
            continue;
        struct method *method = method_starting_at(model, label->vaddr);
        if (method)
            method->is_exported = true;
    }
}

void find_code_pointers(struct program *p)
{
    const struct model *model = p->model;
    bool is_all_decoded = true;
    vec_each (method, &model->methods) {
        is_all_decoded &= (*method)->has_all_calls;
        vec_each (start, &(*method)->named_methods)
            method_starting_at(model, *start)->may_have_pointer = true;
    }
    if (is_all_decoded && model->methods.count)
        search_data(model);
    vec_each (method, &model->methods)
        (*method)->may_have_pointer |= !is_all_decoded;
    find_exports(model);
}
