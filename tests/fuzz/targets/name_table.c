/* The input's parts are the two sections of a name table, addresses to ask about, and memory that
 * holds MethodTables. */
#include "stacks/name_table.h"

#include <assert.h>

#include "stacks/tail_calls.h"
#include "stacks/type_name.h"
#include "tests/fuzz/harness.h"
#include "tests/fuzz/targets/memory.h"

enum { MOST_QUESTIONS = 256 };

static void ask_frames(const struct name_table *table, uint64_t vaddr)
{
    char name[NAME_SIZE_LIMIT];
    struct code_frames frames, next;
    if (!frames_at(&(struct code_names){table}, vaddr, ADDRESS_MAYBE_RETURN, &frames))
        return;
    assert(frames.count <= CODE_FRAME_LIMIT);
    if (frames_at(&(struct code_names){table}, vaddr + 8, ADDRESS_EXACT, &next))
        frames_keep_common(&next, frames);
    for (size_t depth = 0; depth < frames.count; depth++) {
        struct code_frame frame = frames_get(&frames, depth);
        assert(!frame.is_inlined || frame.inlinee < name_table_inlinee_count(table));
        size_t length = frame_name(&frame, name);
        assert(length == strlen(name));
        fuzz_use_text(frame.source.file);
    }
}

/* Takes each of a method's first calls to have led to `callee`. */
static void ask_calls(const struct name_table *table, const struct named_code *body,
                      uint64_t callee)
{
    enum { MOST_CALLS = 4 };
    struct call_reader reader;
    struct table_call call;
    call_reader_begin(&reader, table, body, true);
    for (size_t i = 0; i < MOST_CALLS && call_reader_next(&reader, &call); i++) {
        struct tail_calls skipped;
        tail_calls_find(table, callee, call.end - 1, i % 2, &skipped);
        assert(skipped.count <= TAIL_CALL_LIMIT);
    }
}

static void ask_address(const struct name_table *table, uint64_t vaddr)
{
    char name[NAME_SIZE_LIMIT];
    struct named_code code;
    struct source_line line;
    struct frame_rules rules;
    if (name_table_find_code(table, vaddr, &code)) {
        assert(code.start <= vaddr && vaddr < code.end);
        assert(code.index < name_table_code_count(table));
        size_t length = name_table_code_name(table, code.index, name);
        assert(length == strlen(name));
        fuzz_use_text(name_table_assembly(table, code.assembly));
        name_table_assembly_is_own(table, code.assembly);
    }
    if (name_table_find_line(table, vaddr, &line))
        fuzz_use_text(line.file);
    ask_frames(table, vaddr);
    if (name_table_find_rules(table, vaddr, &rules)) {
        assert(rules.start <= vaddr && vaddr < rules.end);
        fuzz_use(rules.instructions);
    }
}

void fuzz_name_table(struct bytes input)
{
    struct bytes names = fuzz_part(&input), lines = fuzz_part(&input);
    struct cursor addresses = cursor_at(fuzz_part(&input), 0);
    struct bytes memory = fuzz_part(&input);
    struct name_table table;
    if (name_table_open(&table, names, lines))
        return;

    struct named_code code;
    uint64_t last_start = 0;
    for (uint32_t i = 0; i < MOST_QUESTIONS && name_table_code(&table, i, &code); i += 5) {
        ask_address(&table, code.end - 1);
        ask_calls(&table, &code, last_start);
        last_start = code.start;
    }
    for (enum runtime_fact fact = 0; fact < FACT_COUNT; fact++)
        name_table_fact(&table, fact);
    fuzz_use_text(name_table_assembly(&table, name_table_assembly_count(&table)));

    struct module module = {.end = MEMORY_START, .names = &table};
    struct address_space space = {ARCH_X64, &module, 1, memory_read, &memory};
    for (size_t i = 0; i < MOST_QUESTIONS && cursor_left(&addresses); i++) {
        char name[NAME_SIZE_LIMIT];
        uint64_t address = cursor_u32(&addresses);
        ask_address(&table, address);
        size_t length = type_name(&space, address, name);
        assert(!length || length == strlen(name));
    }
}
