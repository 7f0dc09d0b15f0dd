/* request.h: what is asked about a heap, in the words of `aotsym heap` and `dotnet heap`. */
#pragma once

#include "base/options.h"

enum heap_view { VIEW_TYPES, VIEW_INSTANCES, VIEW_WHY, VIEW_ASYNC, VIEW_DIFF };

/* Texts are borrowed from the words. */
struct heap_request {
    enum heap_view view;
    const char *subject;       /* the view's type, address or file */
    const char *save, *gcdump; /* files to write as well, or NULL */
    bool counts_only;          /* no reference is read, so garbage counts too */
    size_t top;                /* the most rows, paths or chains to show */
};

extern const struct option_spec heap_type_option, heap_why_option, heap_async_option,
    heap_save_option, heap_diff_option, heap_gcdump_option, heap_counts_option, heap_top_option;

#define HEAP_OPTIONS                                                                               \
    &heap_type_option, &heap_why_option, &heap_async_option, &heap_save_option, &heap_diff_option, \
        &heap_gcdump_option, &heap_counts_option, &heap_top_option

/* True if the request writes a file to standard output, so that the report cannot go there. */
bool heap_request_uses_standard_output(const struct heap_request *request);

/* Makes the request. Fails if the options conflict, or if an output would replace an input. */
bool heap_request_read(const struct arguments *arguments, struct heap_request *out,
                       struct error *err);
