#include "stacks/frames.h"

#include "stacks/cfi_entry.h"

static void find_line(const struct name_table *table, uint64_t vaddr, enum address_kind kind,
                      struct source_line *out)
{
    *out = (struct source_line){0};
    if (kind == ADDRESS_MAYBE_RETURN)
        name_table_find_call_line(table, vaddr, out);
    else
        name_table_find_line(table, kind == ADDRESS_RETURN ? vaddr - 1 : vaddr, out);
}

/* `symbolize` asks this millions of times, so the frame is filled in place. */
static bool find_in_table(const struct name_table *table, uint64_t vaddr, enum address_kind kind,
                          struct code_frame *out)
{
    if (!table || !name_table_find_code(table, vaddr, &out->code))
        return false;
    out->origin = FRAME_FROM_TABLE;
    out->assembly = name_table_assembly(table, out->code.assembly);
    out->is_own = name_table_assembly_is_own(table, out->code.assembly);
    out->is_inlined = false;
    out->table = table;
    out->symbol = NULL;
    find_line(table, vaddr, kind, &out->source);
    return true;
}

static struct code_frame native_frame(enum frame_origin origin, struct function_symbol function)
{
    return (struct code_frame){
        .origin = origin,
        .code = {.start = function.start,
                 .end = function.end,
                 .method_start = function.start,
                 .kind = CODE_FUNCTION},
        .assembly = "",
        .symbol = function.name,
    };
}

static bool find_in_symbols(const struct function_index *functions, uint64_t vaddr,
                            struct code_frame *out)
{
    struct function_symbol symbol;
    if (!functions || !function_index_find(functions, vaddr, &symbol))
        return false;
    *out = native_frame(FRAME_FROM_SYMBOL, symbol);
    return true;
}

static bool find_in_unwind_data(const struct module *module, uint64_t vaddr, struct code_frame *out)
{
    struct cfi_entry entry;
    if (!module || !cfi_entry_find(module, vaddr, &entry))
        return false;
    *out = native_frame(FRAME_UNNAMED, (struct function_symbol){NULL, entry.start, entry.end});
    return true;
}

bool frames_at(const struct code_names *names, uint64_t vaddr, enum address_kind kind,
               struct code_frames *out)
{
    bool is_found = find_in_table(names->table, vaddr, kind, out->items) ||
                    find_in_symbols(names->functions, vaddr, out->items) ||
                    find_in_unwind_data(names->unwind_data, vaddr, out->items);
    out->count = is_found ? 1 : 0;
    return is_found;
}

size_t frame_name(const struct code_frame *frame, char out[NAME_SIZE_LIMIT])
{
    if (frame->origin == FRAME_FROM_TABLE)
        return name_table_code_name(frame->table, frame->code.index, out);
    const char *symbol = frame->symbol ? frame->symbol : "";
    size_t length = strcspn(symbol, "@"); /* as in "pthread_create@@GLIBC_2.34" */
    if (length >= NAME_SIZE_LIMIT)
        length = NAME_SIZE_LIMIT - 1;
    memcpy(out, symbol, length);
    out[length] = 0;
    return length;
}
