/* ask_heap.c: calls on a core file what the debuggers call.
 *
 *   ask_heap PROGRAM CORE awaiters     each thread's name, then its async chain
 *   ask_heap PROGRAM CORE WORD...      a heap request */
#include <stdio.h>

#include "base/text.h"
#include "inspect/heap/awaiters.h"
#include "inspect/heap/report.h"
#include "inspect/threads.h"

static void report_awaiters(struct target *target, struct buffer *out)
{
    struct arena arena = {0};
    struct inspect_threads threads = threads_read(target, &arena);
    vec_each (thread, &threads) {
        buffer_printf(out, "thread %s\n", thread->name ? thread->name : "");
        awaiters_report(target, &target_thread(target, thread->id)->registers,
                        thread->runtime_thread, out);
    }
    arena_deinit(&arena);
}

int main(int argc, char **argv)
{
    struct target target = {0};
    struct buffer text = {0};
    struct error err = {.text = "usage: ask_heap PROGRAM CORE [WORD...]"};
    bool ok = argc >= 3 && target_open_core(&target, argv[1], argv[2], NULL, &err);
    if (ok && argc == 4 && text_equal(argv[3], "awaiters"))
        report_awaiters(&target, &text);
    else if (ok)
        ok = heap_report_words(&target, (const char *const *)argv + 3, (size_t)argc - 3, NULL,
                               &text, &err) != HEAP_FAILED;
    fputs(ok ? buffer_cstring(&text) : err.text, ok ? stdout : stderr);
    buffer_deinit(&text);
    target_close(&target);
    return ok ? 0 : 2;
}
