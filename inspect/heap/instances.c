#include "inspect/heap/instances.h"

#include <inttypes.h>

#include "base/search.h"
#include "inspect/heap/print.h"
#include "inspect/heap/selection.h"

struct instance {
    uint64_t retained; /* zero for garbage */
    uint32_t node;
};

typedef VEC(struct instance) instances;

static int compare_instances(const void *left, const void *right)
{
    const struct instance *a = left, *b = right;
    return a->retained != b->retained ? ORDER(b->retained, a->retained) : ORDER(a->node, b->node);
}

/* The list is cut back whenever it has doubled, so that it stays small among millions. */
static instances find_largest(const struct graph *graph, const struct census *census,
                              const bool *is_chosen, size_t top)
{
    instances found = {0};
    bool is_cut = false;
    for (uint32_t node = 0; node < graph->edges.node_count; node++) {
        if (!is_chosen[graph_type(graph, node)->kind])
            continue;
        uint32_t rank = census->dominators.ranks[node];
        struct instance instance = {rank ? census->retained[rank] : 0, node};
        if (is_cut && instance.retained <= found.items[top - 1].retained)
            continue;
        vec_push(&found, instance);
        if (found.count / 2 > top) {
            vec_sort(&found, compare_instances);
            found.count = top;
            is_cut = true;
        }
    }
    vec_sort(&found, compare_instances);
    found.count = found.count < top ? found.count : top;
    return found;
}

/* As a C# literal, which needs no decoding. */
static void add_text(const struct preview *preview, uint32_t length, struct buffer *out)
{
    buffer_text(out, " \"");
    for (size_t i = 0; i < length && i < PREVIEW_LENGTH; i++) {
        unsigned unit = preview->text[i];
        if (unit < ' ' || unit > '~')
            buffer_printf(out, "\\u%04x", unit);
        else
            buffer_printf(out, "%s%c", unit == '"' || unit == '\\' ? "\\" : "", unit);
    }
    buffer_text(out, length > PREVIEW_LENGTH ? "\"..." : "\"");
}

static void print_instance(const struct heap *heap, struct instance instance, struct buffer *out)
{
    const struct graph *graph = &heap->graph;
    uint64_t address = graph_address(graph, instance.node);
    uint32_t length = graph->lengths[instance.node];
    size_t preview =
        first_index(i, heap->previews.count, heap->previews.items[i].address >= address);
    struct buffer what = {0};
    buffer_text(&what, graph_type(graph, instance.node)->name);
    if (graph_type(graph, instance.node)->element_size)
        buffer_printf(&what, ", length %s", figure(length).text);
    if (preview < heap->previews.count && heap->previews.items[preview].address == address)
        add_text(&heap->previews.items[preview], length, &what);
    print_line(out, "0x%-14" PRIx64 " %13s %15s  %-6s  %s", address,
               figure(graph_size(graph, instance.node)).text,
               instance.retained ? figure(instance.retained).text : "garbage",
               heap_part_name(graph_region_of(graph, instance.node)->part), buffer_cstring(&what));
    buffer_deinit(&what);
}

bool instances_print(const struct heap *heap, const struct census *census, const char *type,
                     size_t top, struct buffer *out)
{
    bool *is_chosen = selection_make(heap, type, out);
    if (!is_chosen)
        return false;
    uint64_t total = 0;
    for (size_t kind = 0; kind < census->rows.count; kind++) {
        const struct census_row *row = &census->rows.items[kind];
        if (!is_chosen[kind])
            continue;
        total += row->all.count;
        print_line(out, "%s: %s alive, of %s, retaining %s; %s garbage", row->name,
                   figure(row->live.count).text, figure_of(row->live.size, "byte").text,
                   figure(row->retained).text, figure(row->all.count - row->live.count).text);
    }
    buffer_u8(out, '\n');
    print_line(out, "%-16s %13s %15s  %-6s  %s", "Address", "Bytes", "Retained", "Part", "Type");
    instances found = find_largest(&heap->graph, census, is_chosen, top);
    vec_each (instance, &found)
        print_instance(heap, *instance, out);
    print_rest(out, total, top, "objects");
    vec_deinit(&found);
    free(is_chosen);
    return true;
}
