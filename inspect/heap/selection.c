#include "inspect/heap/selection.h"

#include "inspect/heap/names.h"
#include "inspect/heap/print.h"

enum { SUGGESTION_LIMIT = 10 };

static void suggest(const struct heap *heap, const char *asked, const bool *is_similar,
                    struct buffer *out)
{
    print_line(out, "No object has the type '%s'.", asked);
    size_t count = 0;
    for (size_t kind = 0; kind < heap->types.kinds.count && count < SUGGESTION_LIMIT; kind++) {
        if (is_similar[kind] && !count++)
            print_line(out, "These names are alike:");
        if (is_similar[kind])
            print_line(out, "  %s", heap->types.kinds.items[kind]);
    }
}

bool *selection_make(const struct heap *heap, const char *asked, struct buffer *out)
{
    size_t count = heap->types.kinds.count;
    enum name_match best = MATCH_SIMILAR, *matches = memory_zeroed(count + 1, sizeof *matches);
    for (size_t i = 0; i < heap->by_type.count; i++) {
        const struct heap_type *type = heap->types.all.items[i];
        if (heap->by_type.items[i].count)
            matches[type->kind] = name_match(type->name, asked);
        best = matches[type->kind] > best ? matches[type->kind] : best;
    }
    bool *is_chosen = memory_zeroed(count + 1, sizeof *is_chosen);
    for (size_t kind = 0; kind < count; kind++)
        is_chosen[kind] = matches[kind] == best;
    free(matches);
    if (best > MATCH_SIMILAR)
        return is_chosen;
    suggest(heap, asked, is_chosen, out);
    free(is_chosen);
    return NULL;
}
