/* report.h: how often each repair applied. */
#pragma once

#include <assert.h>
#include <stddef.h>

enum repair_group {
    GROUP_VALUES,
    GROUP_NAMES,
    GROUP_LINES,
    GROUP_FRAMES,
    GROUP_STRUCTURE,
    GROUP_COUNT
};

struct repair {
    const char *name; /* public, and never reused */
    enum repair_group group;
    const char *counted; /* what one count stands for, in the plural */
};

enum { MOST_REPAIRS = 96 };

struct report {
    struct {
        struct repair repair;
        size_t count;
    } items[MOST_REPAIRS];
    size_t count;
};

static inline void report_add(struct report *report, struct repair repair, size_t count)
{
    assert(report->count < MOST_REPAIRS);
    report->items[report->count].repair = repair;
    report->items[report->count++].count = count;
}
