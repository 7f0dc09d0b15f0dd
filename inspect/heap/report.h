/* report.h: the answer to a heap request, as `aotsym heap` and both debuggers print it.
 *
 * A process is paused and resumed inside. Whole lines are added to `out`, safe for a terminal. */
#pragma once

#include "inspect/heap/progress.h"
#include "inspect/heap/request.h"
#include "inspect/target.h"

enum heap_outcome {
    HEAP_FAILED, /* `err` says why */
    HEAP_ANSWERED,
    HEAP_PARTIAL,   /* some of the heap could not be read, and the report says what */
    HEAP_NOT_FOUND, /* there is no such type or object, and the report says so */
};

/* `progress` may be NULL. */
enum heap_outcome heap_report(struct target *target, const struct heap_request *request,
                              const struct heap_progress *progress, struct buffer *out,
                              struct error *err);

/* Runs heap_report on the words after `dotnet heap`, such as {"--why", "Shop.Order"}. Wrong usage
 * fails, and `--help` lists the options. */
enum heap_outcome heap_report_words(struct target *target, const char *const *words, size_t count,
                                    const struct heap_progress *progress, struct buffer *out,
                                    struct error *err);
