#include "inspect/heap/census.h"

#include "inspect/heap/print.h"

static void add(struct heap_amount *sum, struct heap_amount amount)
{
    sum->count += amount.count;
    sum->size += amount.size;
}

typedef VEC(uint32_t) node_list;

/* Garbage may well refer to what is gone, so the nodes are kept until it is known which live. */
static node_list find_broken_sources(const struct edges *edges)
{
    node_list sources = {0};
    for (uint32_t node = 0; node < edges->node_count; node++)
        for (uint32_t e = edges->first[node]; e < edges->first[node + 1]; e++)
            if (edges->targets[e] == NO_NODE)
                vec_push(&sources, node);
    return sources;
}

static void find_live(struct heap *heap, const struct heap_progress *progress, struct census *out)
{
    struct starts starts = heap->roots.starts;
    node_list sources = find_broken_sources(&heap->graph.edges);
    dominators_find(&heap->graph.edges, starts, progress, &out->dominators);
    vec_each (source, &sources) {
        uint32_t rank = out->dominators.ranks[*source];
        out->broken_references += rank && rank < out->dominators.exact_count;
    }
    for (size_t i = 0; i < starts.exact_count; i++)
        out->broken_references += starts.nodes[i] == NO_NODE;
    vec_deinit(&sources);
}

static void weigh_live(const struct graph *graph, struct census *out)
{
    const struct dominators *d = &out->dominators;
    uint32_t *kinds = memory_zeroed(d->rank_count, sizeof *kinds);
    out->retained = memory_zeroed(d->rank_count, sizeof *out->retained);
    for (uint32_t node = 0; node < graph->edges.node_count; node++) {
        uint32_t rank = d->ranks[node];
        if (!rank)
            continue;
        struct heap_amount object = {1, out->retained[rank] = graph_size(graph, node)};
        kinds[rank] = graph_type(graph, node)->kind;
        add(&out->rows.items[kinds[rank]].live, object);
        add(&out->live, object);
        if (rank >= d->exact_count)
            add(&out->guessed, object);
    }

    uint64_t *totals = memory_zeroed(out->rows.count + 1, sizeof *totals);
    dominators_retain(d, out->retained);
    dominators_retain_by_kind(d, out->retained, kinds, out->rows.count, totals);
    for (size_t kind = 0; kind < out->rows.count; kind++)
        out->rows.items[kind].retained = totals[kind];
    free(totals);
    free(kinds);
}

void census_take(struct heap *heap, const struct heap_progress *progress, struct census *out)
{
    *out = (struct census){.knows_live = heap->needs.graph};
    vec_each (name, &heap->types.kinds)
        vec_push(&out->rows, (struct census_row){*name});
    for (size_t type = 0; type < heap->by_type.count; type++) {
        add(&out->rows.items[heap->types.all.items[type]->kind].all, heap->by_type.items[type]);
        add(&out->all, heap->by_type.items[type]);
    }
    if (out->knows_live) {
        find_live(heap, progress, out);
        weigh_live(&heap->graph, out);
    }
}

void census_deinit(struct census *census)
{
    vec_deinit(&census->rows);
    dominators_deinit(&census->dominators);
    free(census->retained);
}

static void print_parts(const struct census *census, const struct heap *heap, struct buffer *out)
{
    const char *format = "%-18s %13s %15s %15s";
    uint64_t free_total = 0;
    if (heap->gc.is_server)
        print_line(out, "Server GC, %s", figure_of(heap->gc.heap_count, "heap").text);
    else
        print_line(out, "Workstation GC");
    print_line(out, format, "", "Objects", "Bytes", "Free bytes");
    for (enum heap_part part = 0; part < PART_COUNT; part++) {
        print_line(out, format, heap_part_name(part), figure(heap->parts[part].count).text,
                   figure(heap->parts[part].size).text, figure(heap->free_bytes[part]).text);
        free_total += heap->free_bytes[part];
    }
    print_line(out, format, "total", figure(census->all.count).text, figure(census->all.size).text,
               figure(free_total).text);
    if (!census->knows_live)
        return;
    const struct {
        const char *name;
        struct heap_amount amount;
    } shares[] = {
        {"  alive", census->live},
        {"    by a stack *", census->guessed},
        {"  garbage",
         {census->all.count - census->live.count, census->all.size - census->live.size}},
    };
    for (size_t i = 0; i < COUNT_OF(shares); i++)
        print_line(out, "%-18s %13s %15s", shares[i].name, figure(shares[i].amount.count).text,
                   figure(shares[i].amount.size).text);
    print_line(out, "* Stacks are scanned conservatively, so some of these may be garbage.");
}

static int compare_rows(const void *left, const void *right)
{
    const struct census_row *a = left, *b = right;
    return a->retained != b->retained   ? ORDER(b->retained, a->retained)
           : a->all.size != b->all.size ? ORDER(b->all.size, a->all.size)
                                        : strcmp(a->name, b->name);
}

void census_print(const struct census *census, const struct heap *heap, size_t top,
                  struct buffer *out)
{
    VEC(struct census_row) rows = {0};
    vec_each (row, &census->rows)
        if (row->all.count)
            vec_push(&rows, *row);
    vec_sort(&rows, compare_rows);

    print_parts(census, heap, out);
    buffer_u8(out, '\n');
    const char *whole = "%11s %15s %15s %11s  %s", *counts = "%11s %15s  %s";
    if (census->knows_live)
        print_line(out, whole, "Alive", "Bytes", "Retained", "Garbage", "Type");
    else
        print_line(out, counts, "Objects", "Bytes", "Type, garbage included");
    for (size_t i = 0; i < rows.count && i < top; i++) {
        const struct census_row *row = &rows.items[i];
        if (census->knows_live)
            print_line(out, whole, figure(row->live.count).text, figure(row->live.size).text,
                       figure(row->retained).text, figure(row->all.count - row->live.count).text,
                       row->name);
        else
            print_line(out, counts, figure(row->all.count).text, figure(row->all.size).text,
                       row->name);
    }
    print_rest(out, rows.count, top, "types");
    vec_deinit(&rows);
}
