#include "inspect/library/session.h"

#include <stdio.h>

#include "base/memory.h"
#include "base/text.h"
#include "inspect/facts.h"
#include "inspect/heap/fields.h"
#include "inspect/thread_records.h"
#include "stacks/type_name.h"

const struct inspect_threads *session_threads(struct inspect_session *s)
{
    if (!s->threads.count) {
        s->threads = threads_read(&s->target, &s->stop_arena);
        threads_add_native_source(&s->target, &s->threads);
    }
    return &s->threads;
}

struct buffer *session_answer(struct inspect_session *s)
{
    s->text.size = 0;
    return &s->text;
}

static const char *answer_with(struct inspect_session *s, const char *text)
{
    buffer_text(session_answer(s), text);
    return buffer_cstring(&s->text);
}

const char *aotsym_check_symbols(const char *path, char *out, size_t size)
{
    struct elf_file file = {0};
    struct error err;
    if (!elf_file_open(&file, path, &err))
        snprintf(out, size, "%s", err.text);
    else if (!elf_file_section(&file, ".debug_info"))
        snprintf(out, size, "%s has no symbols; put its repaired .dbg file beside it", path);
    else if (!elf_file_section(&file, NAMES_SECTION))
        snprintf(out, size,
                 "%s is not repaired, so names and values may be wrong; run `aotsym fix` on it, or "
                 "build with `aotsym publish`",
                 path);
    else
        out = NULL;
    elf_file_close(&file);
    return out;
}

struct inspect_session *aotsym_open(bool is_arm64, target_reader *read)
{
    struct inspect_session *s = memory_zeroed(1, sizeof *s);
    target_open_debugger(&s->target, is_arm64 ? ARCH_ARM64 : ARCH_X64, read, NULL);
    return s;
}

void aotsym_close(struct inspect_session *s)
{
    target_close(&s->target);
    arena_deinit(&s->stop_arena);
    buffer_deinit(&s->text);
    free(s);
}

void aotsym_interrupt(struct inspect_session *s)
{
    s->target.is_interrupted = true;
}

void aotsym_add_module(struct inspect_session *s, const char *path, uint64_t bias)
{
    target_add_module(&s->target, path, bias);
}

const char *aotsym_load_symbols(struct inspect_session *s, const char *symbol_file)
{
    struct error err;
    const char *kept = arena_strdup(&s->target.arena, symbol_file);
    return target_load_symbols(&s->target, kept, &err) ? NULL : answer_with(s, err.text);
}

void aotsym_begin_stop(struct inspect_session *s, uint32_t pid, uint32_t thread_id, int signal,
                       const uint64_t *fault)
{
    target_forget(&s->target);
    arena_reset(&s->stop_arena);
    s->threads = (struct inspect_threads){0};
    s->target.pid = pid;
    s->target.signal = (struct target_signal){.number = signal,
                                              .thread_id = thread_id,
                                              .has_details = fault != NULL,
                                              .code = fault != NULL, /* from the kernel */
                                              .address = fault ? *fault : 0};
}

void aotsym_add_thread(struct inspect_session *s, uint32_t id, uint64_t pc,
                       const uint64_t registers[REGISTER_COUNT], uint32_t known)
{
    struct target_thread thread = {id, {.pc = pc, .known = known}};
    memcpy(thread.registers.values, registers, sizeof thread.registers.values);
    vec_push(&s->target.threads, thread);
}

const char *aotsym_type_name(struct inspect_session *s, uint64_t method_table)
{
    char name[NAME_SIZE_LIMIT];
    return type_name(&s->target.space, method_table, name) ? answer_with(s, name) : NULL;
}

const char *aotsym_code_name(struct inspect_session *s, uint64_t address, bool *is_plumbing)
{
    struct named_frame frame = stack_name_frame(&s->target, address, address);
    *is_plumbing = frame.is_plumbing;
    return frame.name ? answer_with(s, frame.name) : NULL;
}

uint64_t aotsym_base_type(struct inspect_session *s, uint64_t method_table)
{
    struct clr_method_table table;
    return method_table_read(&s->target, method_table, &table) ? table.related_type : 0;
}

const char *aotsym_template_name(struct inspect_session *s, uint64_t method_table)
{
    struct clr_method_table table, element;
    char name[NAME_SIZE_LIMIT];
    if (type_name(&s->target.space, method_table, name) && text_equal(name, CONTINUATION_NAME))
        return aotsym_type_name(s, method_table_base(&s->target, method_table));
    if (!method_table_read(&s->target, method_table, &table) ||
        !clr_is_built_at_run_time(table.flags))
        return NULL;
    if (clr_has_elements(table.flags)) {
        bool holds_references = method_table_read(&s->target, table.related_type, &element) &&
                                clr_is_reference_type(element.flags);
        return holds_references && table.base_size == CLR_VECTOR_BASE_SIZE ? "object[]" : NULL;
    }
    const struct layout *layout = fields_template_layout(&s->target, method_table);
    return layout ? layout->name : NULL;
}

uint64_t aotsym_moving_count(struct inspect_session *s)
{
    return fact_static(&s->target, CLR_SCAN_MOVING_COUNT, "").address;
}

const char *aotsym_exception_problem(struct inspect_session *s)
{
    enum clr_fact missing = facts_missing(&s->target, CLR_FEATURE_CURRENT_EXCEPTIONS);
    return missing ? fact_complaint(&s->target, missing) : NULL;
}

uint64_t aotsym_current_exception(struct inspect_session *s, uint32_t thread_id)
{
    const struct inspect_thread *thread = threads_find(session_threads(s), thread_id);
    return thread && thread->exception ? thread->exception->address : 0;
}

uint64_t aotsym_hijacked_return(struct inspect_session *s, uint64_t sp)
{
    struct thread_records records = thread_records_read(&s->target, &s->stop_arena);
    const struct thread_record *record = thread_records_find(&records, sp);
    struct target_value thread = fact_at(&s->target, CLR_THREAD, record ? record->address : 0);
    uint64_t address;
    return fact_read(&s->target, thread, CLR_THREAD_HIJACKED_RETURN, &address) ? address : 0;
}
