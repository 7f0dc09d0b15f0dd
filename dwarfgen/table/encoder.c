#include "dwarfgen/table/encoder.h"

#include "dwarfgen/table/containers.h"
#include "dwarfgen/table/words.h"
#include "stacks/table_format.h"

static void encode_code(const struct table_contents *contents, struct buffer *out)
{
    struct table_sequence sequence = {0};
    struct named_code last = {0};
    vec_each (item, &contents->code) {
        const struct named_code *code = &item->code;
        bool is_first = table_sequence_next(&sequence, code->start);
        if (is_first)
            last = (struct named_code){.end = code->start};
        bool has_assembly = code->assembly != last.assembly;
        buffer_uleb(&sequence.entries, (code->start - last.end) << CODE_FLAG_BITS | code->kind |
                                           (code->is_plumbing ? CODE_IS_PLUMBING : 0) |
                                           (has_assembly ? CODE_HAS_ASSEMBLY : 0));
        buffer_uleb(&sequence.entries, code->end - code->start);
        if (has_assembly)
            buffer_uleb(&sequence.entries, code->assembly);
        if (is_first && (code->kind == CODE_HANDLER || code->kind == CODE_FILTER))
            buffer_uleb(&sequence.entries, code->start - code->method_start);
        last = *code;
    }
    table_sequence_finish(&sequence, out);
}

static void encode_types(const struct table_contents *contents, struct buffer *out)
{
    struct table_sequence sequence = {0};
    vec_each (type, &contents->types) {
        bool is_first = table_sequence_next(&sequence, type->vaddr);
        buffer_uleb(&sequence.entries, is_first ? 0 : type->vaddr - type[-1].vaddr);
    }
    table_sequence_finish(&sequence, out);
}

static void encode_names(const struct table_contents *contents, struct buffer *parts)
{
    struct word_packer packer = {0};
    struct name_list code = {0}, types = {0};
    vec_each (item, &contents->code)
        words_add_name(&packer, &code, item->name);
    vec_each (item, &contents->types)
        words_add_name(&packer, &types, item->name);
    words_write(&packer, &parts[PART_WORDS]);
    words_write_names(&packer, &code, &parts[PART_CODE_NAMES]);
    words_write_names(&packer, &types, &parts[PART_TYPE_NAMES]);
    words_deinit(&packer);
}

static void encode_assemblies(const struct table_contents *contents, struct buffer *parts)
{
    struct table_list names = {0};
    vec_each (assembly, &contents->assemblies) {
        table_list_add(&names, assembly->name, strlen(assembly->name) + 1);
        buffer_u8(&parts[PART_OWN_ASSEMBLIES], assembly->is_own);
    }
    table_list_finish(&names, &parts[PART_ASSEMBLIES]);
}

static void encode_frames(const struct table_contents *contents, struct buffer *parts)
{
    struct table_sequence sequence = {0};
    struct table_list rules = {0};
    struct strmap indexes = {0}; /* into `rules`, plus one */
    vec_each (frame, &contents->frames) {
        struct bytes text = frame->instructions;
        union map_value *index =
            strmap_slot(&indexes, text.size ? text.data : (void *)"", text.size);
        if (!index->number)
            index->number = table_list_add(&rules, text.data, text.size) + 1;
        uint64_t gap =
            table_sequence_next(&sequence, frame->start) ? 0 : frame->start - frame[-1].end;
        buffer_uleb(&sequence.entries, gap << FRAME_FLAG_BITS | frame->caller);
        buffer_uleb(&sequence.entries, frame->end - frame->start);
        buffer_uleb(&sequence.entries, index->number - 1);
    }
    table_sequence_finish(&sequence, &parts[PART_FRAMES]);
    table_list_finish(&rules, &parts[PART_FRAME_RULES]);
    strmap_deinit(&indexes);
}

static void encode_lines(const table_line_list *lines, struct buffer *out)
{
    struct table_sequence sequence = {0};
    struct table_line last = {0};
    vec_each (row, lines) {
        if (table_sequence_next(&sequence, row->vaddr))
            last = (struct table_line){row->vaddr};
        bool has_file = row->line && row->file != last.file;
        buffer_uleb(&sequence.entries, (row->vaddr - last.vaddr) << LINE_FLAG_BITS |
                                           (row->line ? 0 : LINE_IS_NONE) |
                                           (has_file ? LINE_HAS_FILE : 0) |
                                           (row->follows_call ? LINE_FOLLOWS_CALL : 0));
        if (has_file)
            buffer_uleb(&sequence.entries, row->file);
        if (row->line) {
            buffer_sleb(&sequence.entries, (int64_t)row->line - last.line);
            last = *row;
        }
        last.vaddr = row->vaddr;
    }
    table_sequence_finish(&sequence, out);
}

static void encode_files(const struct table_contents *contents, struct buffer *parts)
{
    struct table_list files = {0};
    vec_each (file, &contents->files)
        table_list_add(&files, *file, strlen(*file) + 1);
    table_list_finish(&files, &parts[PART_FILES]);
}

static void encode_inlined_code(const struct table_inlining *inlining, struct buffer *out)
{
    struct table_sequence sequence = {0};
    vec_each (code, &inlining->code) {
        uint64_t distance =
            table_sequence_next(&sequence, code->vaddr) ? 0 : code->vaddr - code[-1].vaddr;
        buffer_uleb(&sequence.entries,
                    distance << INLINED_FLAG_BITS | (code->copy ? INLINED_HAS_COPY : 0));
        if (code->copy)
            buffer_uleb(&sequence.entries, code->copy);
    }
    table_sequence_finish(&sequence, out);
}

static void encode_copies(const struct table_inlining *inlining, struct buffer *out)
{
    struct table_sequence sequence = {0};
    vec_each (copy, &inlining->copies) {
        table_sequence_next(&sequence, 0);
        buffer_uleb(&sequence.entries, copy->inlinee);
        buffer_uleb(&sequence.entries, copy->caller ? sequence.count - copy->caller : 0);
    }
    table_sequence_finish(&sequence, out);
}

static void encode_copy_lines(const struct table_inlining *inlining, struct buffer *out)
{
    struct table_sequence sequence = {0};
    vec_each (copy, &inlining->copies) {
        table_sequence_next(&sequence, 0);
        buffer_uleb(&sequence.entries, copy->line);
        buffer_uleb(&sequence.entries, copy->file);
    }
    table_sequence_finish(&sequence, out);
}

/* `parts` are a run of inlining_parts. */
static void encode_inlining(const struct table_inlining *inlining, struct buffer *parts)
{
    struct table_sequence methods = {0};
    struct word_packer packer = {0};
    struct name_list names = {0};
    encode_inlined_code(inlining, &parts[INLINING_CODE]);
    encode_copies(inlining, &parts[INLINING_COPIES]);
    vec_each (item, &inlining->inlinees) {
        table_sequence_next(&methods, 0);
        buffer_uleb(&methods.entries, (uint64_t)item->inlinee.assembly << INLINEE_FLAG_BITS |
                                          (item->inlinee.is_plumbing ? INLINEE_IS_PLUMBING : 0));
        words_add_name(&packer, &names, item->name);
    }
    table_sequence_finish(&methods, &parts[INLINING_METHODS]);
    words_write(&packer, &parts[INLINING_WORDS]);
    words_write_names(&packer, &names, &parts[INLINING_NAMES]);
    words_deinit(&packer);
}

static void encode_calls(const table_call_list *calls, struct buffer *out)
{
    struct table_sequence sequence = {0};
    vec_each (call, calls) {
        uint64_t distance =
            table_sequence_next(&sequence, call->end) ? 0 : call->end - call[-1].end;
        buffer_uleb(&sequence.entries,
                    distance << CALL_FLAG_BITS | (call->is_jump ? CALL_IS_JUMP : 0) |
                        (call->kind == CALLEE_IS_POINTER ? CALL_IS_BY_POINTER : 0));
        if (call->kind == CALLEE_IS_METHOD)
            buffer_uleb(&sequence.entries, CALL_TO_FIRST_METHOD + (uint64_t)call->callee);
        else if (call->kind != CALLEE_IS_POINTER)
            buffer_uleb(&sequence.entries,
                        call->kind == CALLEE_IS_THROW ? CALL_TO_THROW : CALL_TO_NATIVE);
    }
    table_sequence_finish(&sequence, out);
}

static void encode_sole_jumpers(const struct table_contents *contents, struct buffer *out)
{
    struct table_sequence sequence = {0};
    vec_each (item, &contents->sole_jumpers) {
        bool is_first = table_sequence_next(&sequence, item->method);
        buffer_uleb(&sequence.entries, is_first ? 0 : item->method - item[-1].method);
        buffer_uleb(&sequence.entries, item->jumper);
    }
    table_sequence_finish(&sequence, out);
}

/* Releases the parts. */
static void join_parts(const char *magic, struct buffer *parts, size_t count, struct buffer *out)
{
    buffer_text(out, magic);
    buffer_u16(out, TABLE_VERSION);
    buffer_u16(out, count);
    for (size_t i = 0; i < count; i++)
        buffer_u32(out, parts[i].size);
    for (size_t i = 0; i < count; i++) {
        buffer_add(out, parts[i].data, parts[i].size);
        buffer_deinit(&parts[i]);
    }
}

void table_encode(const struct table_contents *contents, struct buffer *names, struct buffer *lines)
{
    struct buffer parts[PART_COUNT] = {0};
    for (size_t i = 0; i < FACT_COUNT; i++)
        buffer_u32(&parts[PART_FACTS], contents->facts[i]);
    encode_code(contents, &parts[PART_CODE]);
    encode_types(contents, &parts[PART_TYPES]);
    encode_names(contents, parts);
    encode_assemblies(contents, parts);
    encode_frames(contents, parts);
    encode_lines(&contents->lines, &parts[PART_LINES]);
    encode_files(contents, parts);
    encode_inlining(&contents->own_inlining, &parts[PART_INLINING]);
    encode_inlining(&contents->inlining, &parts[PART_ALL_INLINING]);
    encode_lines(&contents->inlined_lines, &parts[PART_INLINED_LINES]);
    encode_copy_lines(&contents->inlining, &parts[PART_COPY_LINES]);
    buffer_add(&parts[PART_TRAITS], contents->traits.items, contents->traits.count);
    encode_calls(&contents->calls, &parts[PART_CALLS]);
    encode_calls(&contents->plain_calls, &parts[PART_PLAIN_CALLS]);
    encode_sole_jumpers(contents, &parts[PART_SOLE_JUMPERS]);
    join_parts(NAMES_MAGIC, parts, PART_LINES, names);
    join_parts(LINES_MAGIC, parts + PART_LINES, PART_COUNT - PART_LINES, lines);
}

static void inlining_deinit(struct table_inlining *inlining)
{
    vec_deinit(&inlining->code);
    vec_deinit(&inlining->copies);
    vec_deinit(&inlining->inlinees);
}

void table_contents_deinit(struct table_contents *contents)
{
    vec_deinit(&contents->code);
    vec_deinit(&contents->types);
    vec_deinit(&contents->assemblies);
    vec_deinit(&contents->frames);
    vec_deinit(&contents->lines);
    vec_deinit(&contents->files);
    inlining_deinit(&contents->inlining);
    inlining_deinit(&contents->own_inlining);
    vec_deinit(&contents->inlined_lines);
    vec_deinit(&contents->traits);
    vec_deinit(&contents->calls);
    vec_deinit(&contents->plain_calls);
    vec_deinit(&contents->sole_jumpers);
}
