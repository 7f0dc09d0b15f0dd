/* span.h: a stretch of addresses, from `start` up to but not including `end`. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/vec.h"

struct span {
    uint64_t start, end;
};

struct spans {
    struct span *items;
    size_t count, capacity;
};

static inline bool span_holds(struct span span, uint64_t vaddr)
{
    return vaddr >= span.start && vaddr < span.end;
}

static inline bool span_is_empty(struct span span)
{
    return span.start >= span.end;
}

static inline struct span span_overlap(struct span a, struct span b)
{
    return (struct span){a.start > b.start ? a.start : b.start, a.end < b.end ? a.end : b.end};
}

/* Appends a span unless it is empty, joining it to the last one if they touch. */
static inline void spans_add(struct spans *spans, struct span span)
{
    if (span_is_empty(span))
        return;
    if (spans->count && vec_last(spans)->end == span.start)
        vec_last(spans)->end = span.end;
    else
        vec_push(spans, span);
}

/* Appends what is left of `spans` without `holes`. Both are by address. */
static inline void spans_subtract(const struct spans *spans, const struct spans *holes,
                                  struct spans *out)
{
    size_t next = 0;
    vec_each (span, spans) {
        struct span rest = *span;
        for (; next < holes->count && holes->items[next].start < rest.end; next++) {
            struct span hole = holes->items[next];
            spans_add(out, (struct span){rest.start, hole.start});
            rest.start = hole.end > rest.start ? hole.end : rest.start;
            if (hole.end > rest.end)
                break;
        }
        spans_add(out, rest);
    }
}
