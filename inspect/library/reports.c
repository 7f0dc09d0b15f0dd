/* reports.c: the texts of the `dotnet` commands, which are those of `aotsym stack` and `heap`. */
#include "inspect/heap/awaiters.h"
#include "inspect/heap/report.h"
#include "inspect/library/isolated.h"
#include "inspect/library/session.h"
#include "inspect/text.h"

const char *aotsym_stack(struct inspect_session *s, uint32_t thread_id, bool plumbing)
{
    const struct inspect_thread *thread = threads_find(session_threads(s), thread_id);
    if (!thread)
        return NULL;
    text_thread(session_answer(s), thread, plumbing);
    return buffer_cstring(&s->text);
}

const char *aotsym_all_stacks(struct inspect_session *s, bool plumbing)
{
    struct death death = death_read(&s->target, session_threads(s), &s->stop_arena);
    text_report(session_answer(s), &death, session_threads(s), plumbing);
    return buffer_cstring(&s->text);
}

const char *aotsym_threads(struct inspect_session *s)
{
    text_thread_list(session_answer(s), session_threads(s));
    return buffer_cstring(&s->text);
}

const char *aotsym_exception(struct inspect_session *s, uint64_t object, bool plumbing)
{
    const struct exception *exception = exception_read(&s->target, object, &s->stop_arena);
    if (!exception)
        return NULL;
    text_exception(session_answer(s), exception, plumbing);
    return buffer_cstring(&s->text);
}

const char *aotsym_awaiters(struct inspect_session *s, uint32_t thread_id)
{
    const struct inspect_thread *thread = threads_find(session_threads(s), thread_id);
    if (!thread)
        return NULL;
    awaiters_report(&s->target, &target_thread(&s->target, thread_id)->registers,
                    thread->runtime_thread, session_answer(s));
    return buffer_cstring(&s->text);
}

struct heap_words {
    const char *const *items;
    size_t count;
};

static bool report_heap(struct target *target, void *context, struct buffer *out)
{
    const struct heap_words *words = context;
    struct error err;
    if (heap_report_words(target, words->items, words->count, NULL, out, &err) != HEAP_FAILED)
        return true;
    out->size = 0;
    buffer_text(out, err.text);
    return false;
}

const char *aotsym_heap(struct inspect_session *s, const char *const *words, size_t count,
                        bool *has_failed)
{
    enum isolated_end end = isolated_run(&s->target, report_heap,
                                         &(struct heap_words){words, count}, session_answer(s));
    *has_failed = end != ISOLATED_ANSWERED;
    return end == ISOLATED_OUT_OF_MEMORY
               ? "memory ran out while the heap was read; `dotnet heap --counts` needs little, or "
                 "take a core to a larger machine"
               : buffer_cstring(&s->text);
}

const char *aotsym_warnings(struct inspect_session *s)
{
    struct buffer *out = session_answer(s);
    while (s->warnings_given < s->target.warnings.count)
        buffer_printf(out, "%s\n", s->target.warnings.items[s->warnings_given++]);
    return buffer_cstring(out);
}
