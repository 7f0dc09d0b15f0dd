#include "stacks/frames.h"

#include "stacks/cfi_entry.h"

/* Makes the caller of the newest frame the newest. */
static void drop_newest(struct code_frames *frames)
{
    struct named_copy copy = {0};
    name_table_copy(frames->physical.table, frames->newest_copy, &copy);
    frames->newest_source = (struct source_line){0};
    name_table_copy_line(frames->physical.table, frames->newest_copy, &frames->newest_source);
    frames->newest_copy = copy.caller;
    frames->count--;
}

/* A damaged chain gives no inlined frame. Each step goes to a lower number, so the walk ends. */
static void find_inlined(const struct name_table *table, uint64_t site, struct code_frames *out)
{
    uint32_t newest = name_table_find_copy(table, site);
    size_t depth = 0;
    for (struct named_copy copy = {.caller = newest}; copy.caller; depth++)
        if (!name_table_copy(table, copy.caller, &copy))
            return;
    if (!depth)
        return;
    out->count += depth;
    out->newest_copy = newest;
    name_table_find_inlined_line(table, site, &out->newest_source);
    while (out->count > CODE_FRAME_LIMIT)
        drop_newest(out);
}

/* `symbolize` asks this millions of times, so the frame is filled in place. */
static bool find_in_table(const struct name_table *table, uint64_t vaddr, enum address_kind kind,
                          struct code_frames *out)
{
    struct code_frame *frame = &out->physical;
    if (!table || !name_table_find_code(table, vaddr, &frame->code))
        return false;
    frame->origin = FRAME_FROM_TABLE;
    frame->assembly = name_table_assembly(table, frame->code.assembly);
    frame->is_own = name_table_assembly_is_own(table, frame->code.assembly);
    frame->is_inlined = false;
    frame->source = (struct source_line){0};
    frame->table = table;
    frame->symbol = NULL;
    frame->inlinee = 0;
    if (kind == ADDRESS_ANYWHERE)
        return true;

    uint64_t site = kind == ADDRESS_RETURN ? vaddr - 1 : vaddr;
    if (kind == ADDRESS_MAYBE_RETURN)
        site = name_table_find_call_line(table, vaddr, &frame->source);
    else
        name_table_find_line(table, site, &frame->source);
    find_inlined(table, site, out);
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
    out->count = 1;
    out->newest_copy = 0;
    out->newest_source = (struct source_line){0};
    if (!find_in_table(names->table, vaddr, kind, out) &&
        !find_in_symbols(names->functions, vaddr, &out->physical) &&
        !find_in_unwind_data(names->unwind_data, vaddr, &out->physical))
        out->count = 0;
    return out->count;
}

struct code_frame frames_get(const struct code_frames *frames, size_t depth)
{
    struct code_frame frame = frames->physical;
    if (depth >= frames->count - 1)
        return frame;
    struct named_copy copy = {0};
    frame.source = frames->newest_source;
    uint32_t number = frames->newest_copy, callee = 0;
    for (; name_table_copy(frame.table, number, &copy) && depth; depth--) {
        callee = number;
        number = copy.caller;
    }
    if (callee && !name_table_copy_line(frame.table, callee, &frame.source))
        frame.source = (struct source_line){0};

    struct named_inlinee inlinee = name_table_inlinee(frame.table, copy.inlinee);
    frame.is_inlined = true;
    frame.inlinee = copy.inlinee;
    frame.assembly = name_table_assembly(frame.table, inlinee.assembly);
    frame.is_own = name_table_assembly_is_own(frame.table, inlinee.assembly);
    frame.code.kind = CODE_METHOD;
    frame.code.assembly = inlinee.assembly;
    /* What is inlined into plumbing is plumbing too, unless the user wrote it. */
    frame.code.is_plumbing = inlinee.is_plumbing || (frame.code.is_plumbing && !frame.is_own);
    return frame;
}

static bool is_same_line(struct source_line a, struct source_line b)
{
    return a.line == b.line && (!a.line || strcmp(a.file, b.file) == 0);
}

bool frames_have_same_source(const struct code_frames *a, const struct code_frames *b)
{
    return a->newest_copy == b->newest_copy && is_same_line(a->newest_source, b->newest_source) &&
           is_same_line(a->physical.source, b->physical.source);
}

void frames_keep_common(struct code_frames *frames, struct code_frames other)
{
    bool is_same_call = is_same_line(frames->physical.source, other.physical.source);
    while (frames->count > 1 && (!is_same_call || frames->newest_copy != other.newest_copy))
        drop_newest(other.count > frames->count ? &other : frames);
    if (frames->count == 1 || !is_same_line(frames->newest_source, other.newest_source))
        frames->newest_source = (struct source_line){0};
    if (!is_same_call)
        frames->physical.source = (struct source_line){0};
}

size_t frame_name(const struct code_frame *frame, char out[NAME_SIZE_LIMIT])
{
    if (frame->is_inlined)
        return name_table_inlinee_name(frame->table, frame->inlinee, out);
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
