/* request.h: what is asked about a heap, in the words of `aotsym heap` and `dotnet heap`. */
#pragma once

#include <stddef.h>

#include "base/error.h"

enum heap_view { VIEW_TYPES, VIEW_INSTANCES, VIEW_WHY, VIEW_ASYNC, VIEW_DIFF };

/* Texts are borrowed from the words. */
struct heap_request {
    enum heap_view view;
    const char *subject;       /* the view's type, address or file */
    const char *save, *gcdump; /* files to write as well, or NULL */
    bool counts_only;          /* no reference is read, so garbage counts too */
    size_t top;                /* the most rows, paths or chains to show */
};

/* The options, a line or two each, for a command's help. */
#define HEAP_OPTIONS_HELP                                                                          \
    "  --type NAME          list the instances of a type, largest first\n"                         \
    "  --why ADDRESS|NAME   show the shortest paths from the roots to an object or a type\n"       \
    "  --async              list the pending chains of async methods, equal ones together\n"       \
    "  --save FILE          also write the figures of each type, for a later --diff\n"             \
    "  --diff FILE          show what grew since that --save\n"                                    \
    "  --gcdump FILE        also write the graph for PerfView, Visual Studio or dotnet-gcdump\n"   \
    "  --counts             only count, garbage included: the shortest pause and least memory\n"   \
    "  --top N|all          how many rows, paths or chains to show (30 rows, 10 of the others)\n"

/* Fails on wrong usage. With `others`, which has room for `count` words, those that are no part of
 * a request are added there for the caller; without it they are wrong usage too. */
bool heap_request_parse(const char *const *words, size_t count, const char **others,
                        size_t *other_count, struct heap_request *out, struct error *err);
