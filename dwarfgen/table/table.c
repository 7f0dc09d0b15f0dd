#include "dwarfgen/table/table.h"

#include "base/map.h"
#include "base/sort.h"
#include "base/text.h"
#include "clr/mangling.h"
#include "dwarfgen/table/calls.h"
#include "dwarfgen/table/encoder.h"
#include "dwarfgen/table/lines.h"
#include "dwarfgen/table/native_rules.h"
#include "dwarfgen/table/own_inlining.h"
#include "image/demangle.h"
#include "stacks/type_name.h"

struct gatherer {
    const struct model *model;
    const struct catalog *catalog;
    struct arena arena;
    struct strmap assemblies; /* their numbers */
    struct table_contents contents;
};

static uint32_t assembly_number(struct gatherer *g, const char *name)
{
    if (!*name)
        return 0;
    union map_value *slot = strmap_slot(&g->assemblies, name, strlen(name));
    if (!slot->number) {
        vec_push(&g->contents.assemblies,
                 (struct table_assembly){name, catalog_is_own(g->catalog, name)});
        slot->number = g->contents.assemblies.count;
    }
    return (uint32_t)slot->number;
}

static bool is_named_as_plumbing(const struct managed_method *identity)
{
    return identity->is_stub || text_after(identity->full_name, "System.Runtime.EH.") ||
           text_after(identity->full_name, "Internal.Runtime.CompilerHelpers.ThrowHelpers.");
}

static bool is_plumbing(const struct method *method)
{
    const struct managed_method *identity = method->identity;
    if (method->frames.items->kind == FRAME_NATIVE)
        return true;
    if (identity && identity->users == USERS_METHODS)
        return false; /* one of the others may be the user's */
    if (identity)
        return is_named_as_plumbing(identity);
    return text_after(method->symbol, CLR_MANGLED_CORELIB "System_Runtime_EH_") ||
           text_after(method->symbol,
                      CLR_MANGLED_CORELIB "Internal_Runtime_CompilerHelpers_ThrowHelpers__");
}

static void add_method(struct gatherer *g, const struct method *method)
{
    const struct managed_method *identity = method->identity;
    struct named_code code = {.method_start = method->code.start,
                              .is_plumbing = is_plumbing(method),
                              .assembly = assembly_number(g, identity ? identity->assembly : "")};
    vec_each (frame, &method->frames) {
        code.start = frame->start;
        code.end = frame->end;
        code.kind = frame->kind == FRAME_HANDLER  ? CODE_HANDLER
                    : frame->kind == FRAME_FILTER ? CODE_FILTER
                                                  : CODE_METHOD;
        vec_push(&g->contents.code,
                 (struct table_code){code, identity ? identity->full_name : method->symbol});
    }
}

static void add_inlinee(struct gatherer *g, const struct managed_method *identity)
{
    struct named_inlinee inlinee = {assembly_number(g, identity->assembly),
                                    is_named_as_plumbing(identity)};
    vec_push(&g->contents.inlining.inlinees, (struct table_inlinee){inlinee, identity->full_name});
}

static void add_function(struct gatherer *g, struct span span, const char *symbol)
{
    if (span_is_empty(span) || model_method_at(g->model, span.start) ||
        !elf_file_is_code(g->model->image->debug, span.start, span.end))
        return;
    /* The tracing agent's few functions in assembly lie in no unit, and are known by their names.
     */
    bool is_runtimes = runtime_facts_origin(&g->model->runtime, span.start) != NOT_RUNTIME ||
                       text_after(symbol, "aotsym_") || text_after(symbol, "__wrap_RhThrow");
    struct named_code code = {0, span.start, span.end, span.start, CODE_FUNCTION, is_runtimes};
    vec_push(&g->contents.code, (struct table_code){code, demangle_native(&g->arena, symbol)});
}

static int code_order(const void *a, const void *b)
{
    const struct table_code *first = a, *second = b;
    int order = ORDER(first->code.start, second->code.start);
    return order ? order : strcmp(first->name, second->name);
}

static int rules_order(const void *a, const void *b)
{
    return ORDER(((const struct frame_rules *)a)->start, ((const struct frame_rules *)b)->start);
}

/* Of items that overlap, as the aliases of a function do, keeps the first. */
#define drop_overlaps(vec, start, end)                                                             \
    do {                                                                                           \
        size_t kept = 0;                                                                           \
        vec_each (item, vec)                                                                       \
            if (!kept || item->start >= (vec)->items[kept - 1].end)                                \
                (vec)->items[kept++] = *item;                                                      \
        (vec)->count = kept;                                                                       \
    } while (0)

/* The MethodTables of continuations are those of no C# type. */
static void add_types(const struct model *model, struct table_contents *contents)
{
    vec_each (label, &model->labels.method_tables)
        vec_push(&contents->types, (struct table_type){label->vaddr, label->name});
    size_t sorted_count = contents->types.count;
    vec_each (symbol, &model->labels.others)
        if (text_after(symbol->name, CLR_MANGLED_CONTINUATION_TYPE))
            vec_push(&contents->types,
                     (struct table_type){symbol->entry.st_value, CONTINUATION_NAME});
    if (contents->types.count > sorted_count)
        vec_sort_by_key(&contents->types);
}

static void gather(struct gatherer *g)
{
    const struct model *model = g->model;
    struct table_contents *contents = &g->contents;
    memcpy(contents->facts, g->model->runtime.facts, sizeof contents->facts);

    vec_each (method, &model->methods)
        add_method(g, *method);
    vec_each (inlinee, &model->inlinees)
        add_inlinee(g, (*inlinee)->identity);
    table_add_lines(model, contents);
    table_add_own_inlining(contents);
    vec_each (symbol, &model->labels.others) {
        const Elf64_Sym *entry = &symbol->entry;
        if (ELF64_ST_TYPE(entry->st_info) == STT_FUNC)
            add_function(g, (struct span){entry->st_value, entry->st_value + entry->st_size},
                         symbol->name);
    }
    vec_each (function, &g->model->runtime.functions)
        add_function(g, function->code, function->symbol);
    vec_sort(&contents->code, code_order);
    drop_overlaps(&contents->code, code.start, code.end);
    table_add_calls(model, contents);

    add_types(model, contents);
    vec_each (file, &model->files)
        vec_push(&contents->files, *file);

    struct helper_request request = {model->image, contents->facts, .arena = &g->arena};
    vec_each (symbol, &model->labels.others)
        if (text_after(symbol->name, "Rhp") &&
            runtime_facts_origin(&g->model->runtime, symbol->entry.st_value) == RUNTIME_ASSEMBLY)
            helper_rules_describe(&request, symbol, &contents->frames);
    native_rules_describe(model, &g->arena, &contents->frames);
    vec_sort(&contents->frames, rules_order);
    drop_overlaps(&contents->frames, start, end);
}

/* The table's addresses have 32 bits. */
static bool fits(const struct elf_file *file)
{
    vec_each (section, &file->sections)
        if ((section->header.sh_flags & SHF_ALLOC) &&
            section->header.sh_addr + section->header.sh_size > UINT32_MAX)
            return false;
    return true;
}

void table_write(const struct model *model, struct catalog *catalog, struct table_sections *out)
{
    struct gatherer g = {model, catalog};
    if (fits(model->image->debug)) {
        gather(&g);
        table_encode(&g.contents, &out->names, &out->lines);
    }
    table_contents_deinit(&g.contents);
    strmap_deinit(&g.assemblies);
    arena_deinit(&g.arena);
}

void table_add_sections(const struct table_sections *table, struct rewrite *rewrite)
{
    vec_push(&rewrite->changes,
             (struct section_change){NAMES_SECTION, buffer_bytes(&table->names)});
    vec_push(&rewrite->changes,
             (struct section_change){LINES_SECTION, buffer_bytes(&table->lines)});
}

void table_deinit(struct table_sections *table)
{
    buffer_deinit(&table->names);
    buffer_deinit(&table->lines);
}
