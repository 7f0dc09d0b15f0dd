/* The layout is that of GCHeapDump, MemoryGraph and Graph in PerfView's sources. The graph has one
 * root, so roots hang under made-up nodes, named as PerfView names them. */
#include "inspect/heap/gcdump.h"

#include <time.h>
#include <unistd.h>

#include "base/staged.h"
#include "base/text.h"
#include "inspect/heap/fields.h"
#include "inspect/heap/paths.h"
#include "inspect/heap/serializer.h"

enum { FLUSH_SIZE = 1 << 20, PROGRESS_STEP = 1 << 18 };

#define TICKS_AT_1970 621355968000000000ULL

static const char *const root_groups[] = {
    [ROOT_STATIC] = "[static vars]",
    [ROOT_THREAD_STATICS] = "[thread static vars]",
    [ROOT_STRONG_HANDLE] = "[strong handles]",
    [ROOT_PINNED_HANDLE] = "[pinned handles]",
    [ROOT_COUNTED_HANDLE] = "[ref counted handles]",
    [ROOT_FINALIZER_QUEUE] = "[finalizer queue]",
    [ROOT_FROZEN] = "[frozen objects]",
    [ROOT_THREAD_TABLE] = "[thread static tables]",
    [ROOT_STACK] = "[local vars (conservative)]",
};

typedef VEC(uint32_t) numbers;

struct writer {
    const struct heap *heap;
    uint32_t *ids;            /* by node: its number in the file, or NO_NODE for garbage */
    struct heap_amount *live; /* by kind */
    struct arena arena;
    VEC(const char *) made_up; /* their types come after those of the heap */
    numbers starts;            /* of each node's record */
    struct buffer records;
    uint64_t total_size;

    struct staged_file file;
    struct buffer out;
    uint64_t flushed;
};

/* `dotnet-gcdump report` shows this for all objects of the type, and leaves it out at zero. */
static uint64_t usual_size(const struct writer *w, size_t type)
{
    bool is_used = type < w->heap->types.kinds.count && w->live[type].count;
    uint64_t mean = is_used ? w->live[type].size / w->live[type].count : 0;
    return mean < INT32_MAX ? mean : INT32_MAX;
}

static uint32_t add_record(struct writer *w, size_t type, uint64_t size, const numbers *children)
{
    uint32_t id = (uint32_t)w->starts.count;
    size = size < INT32_MAX ? size : INT32_MAX;
    w->total_size += size;
    vec_push(&w->starts, (uint32_t)w->records.size);
    bool has_own_size = size != usual_size(w, type);
    serializer_compressed(&w->records, (int32_t)(type << 1 | has_own_size));
    if (has_own_size)
        serializer_compressed(&w->records, (int32_t)size);
    serializer_compressed(&w->records, (int32_t)children->count);
    vec_each (child, children)
        serializer_compressed(&w->records, (int32_t)(*child - id));
    return id;
}

static uint32_t add_made_up(struct writer *w, const char *name, const numbers *children)
{
    vec_push(&w->made_up, name);
    return add_record(w, w->heap->types.kinds.count + w->made_up.count - 1, 0, children);
}

static void number_live_objects(struct writer *w)
{
    struct paths paths;
    uint32_t count = 0;
    paths_from_starts(&w->heap->graph.edges, w->heap->roots.starts, &paths);
    w->ids = paths.back;
    paths.back = NULL;
    paths_deinit(&paths);
    const struct graph *graph = &w->heap->graph;
    w->live = arena_array(&w->arena, struct heap_amount, w->heap->types.kinds.count);
    for (uint32_t node = 0; node < graph->edges.node_count; node++) {
        if (w->ids[node] == NO_NODE)
            continue;
        w->ids[node] = count++;
        w->live[graph_type(graph, node)->kind].count++;
        w->live[graph_type(graph, node)->kind].size += graph_size(graph, node);
    }
}

static void add_objects(struct writer *w, const struct heap_progress *progress)
{
    const struct graph *graph = &w->heap->graph;
    const struct edges *edges = &graph->edges;
    numbers children = {0};
    for (uint32_t node = 0; node < edges->node_count && w->records.size <= INT32_MAX; node++) {
        if (node % PROGRESS_STEP == 0)
            progress_show(progress, "writing the gcdump", node, edges->node_count);
        if (w->ids[node] == NO_NODE)
            continue;
        children.count = 0;
        for (uint32_t e = edges->first[node]; e < edges->first[node + 1]; e++)
            if (edges->targets[e] != NO_NODE)
                vec_push(&children, w->ids[edges->targets[e]]);
        add_record(w, graph_type(graph, node)->kind, graph_size(graph, node), &children);
    }
    vec_deinit(&children);
}

/* The root of all is the last node. */
static void add_roots(struct writer *w)
{
    const struct roots *roots = &w->heap->roots;
    struct static_names statics = {0};
    numbers groups = {0}, members = {0};
    for (size_t i = 0; i < roots->all.count; i++) {
        const struct root *root = &roots->all.items[i];
        uint32_t node = roots->starts.nodes[i], id = node == NO_NODE ? NO_NODE : w->ids[node];
        const char *name =
            root->kind == ROOT_STATIC ? static_name(&statics, w->heap->target, root->place) : NULL;
        if (id != NO_NODE && name)
            id = add_made_up(w, arena_printf(&w->arena, "[static var %s]", name),
                             &(numbers){&id, 1});
        if (id != NO_NODE)
            vec_push(&members, id);
        if (i + 1 == roots->all.count || root[1].kind != root->kind) {
            vec_push(&groups, add_made_up(w, root_groups[root->kind], &members));
            members.count = 0;
        }
    }
    add_made_up(w, "[.NET Roots]", &groups);
    vec_deinit(&groups);
    vec_deinit(&members);
    static_names_deinit(&statics);
}

static bool flush(struct writer *w, struct error *err)
{
    w->flushed += w->out.size;
    bool ok = staged_write(&w->file, buffer_bytes(&w->out), err);
    w->out.size = 0;
    return ok;
}

static bool write_large(struct writer *w, const void *data, size_t size, struct error *err)
{
    w->flushed += size;
    return flush(w, err) && staged_write(&w->file, (struct bytes){data, size}, err);
}

static void write_types(struct writer *w)
{
    size_t kind_count = w->heap->types.kinds.count;
    buffer_u32(&w->out, kind_count + w->made_up.count);
    for (size_t type = 0; type < kind_count + w->made_up.count; type++) {
        serializer_string(&w->out, type < kind_count ? w->heap->types.kinds.items[type]
                                                     : w->made_up.items[type - kind_count]);
        buffer_u32(&w->out, usual_size(w, type));
        serializer_string(&w->out, NULL); /* its module */
    }
}

static bool write_addresses(struct writer *w, struct error *err)
{
    const struct graph *graph = &w->heap->graph;
    buffer_u32(&w->out, w->starts.count);
    for (uint32_t node = 0; node < graph->edges.node_count; node++) {
        if (w->ids[node] != NO_NODE)
            buffer_u64(&w->out, graph_address(graph, node));
        if (w->out.size >= FLUSH_SIZE && !flush(w, err))
            return false;
    }
    for (size_t i = 0; i < w->made_up.count; i++)
        buffer_u64(&w->out, 0);
    return true;
}

static bool write_graph(struct writer *w, struct error *err)
{
    struct buffer *out = &w->out;
    serializer_begin_object(out, "Graphs.MemoryGraph", 1, 0);
    buffer_u64(out, w->total_size);
    buffer_u32(out, w->starts.count - 1);
    write_types(w);
    buffer_u32(out, w->starts.count);
    if (!write_large(w, w->starts.items, w->starts.count * sizeof *w->starts.items, err))
        return false;
    buffer_u32(out, w->records.size);
    if (!write_large(w, w->records.data, w->records.size, err) || !write_addresses(w, err))
        return false;
    serializer_tagged_bool(out, true); /* 64 bits */
    serializer_end_object(out);
    return true;
}

static bool write_file(struct writer *w, struct error *err)
{
    const struct target *target = w->heap->target;
    struct buffer *out = &w->out;
    const float no_sampling[] = {1, 1};
    serializer_begin(out);
    serializer_begin_object(out, "GCHeapDump", 10, 8);
    if (!write_graph(w, err))
        return false;
    buffer_u8(out, true); /* 64 bits, again */
    buffer_add(out, no_sampling, sizeof no_sampling);
    serializer_null(out);         /* a JavaScript heap */
    serializer_null(out);         /* segments */
    serializer_string(out, NULL); /* a log */
    buffer_u64(out, target->kind == TARGET_PROCESS ? TICKS_AT_1970 + 10000000ULL * time(NULL) : 0);
    serializer_string(out, NULL); /* the machine */
    serializer_string(out, path_file_name(target->program->path));
    buffer_u32(out, target->pid);
    buffer_u64(out, 0); /* committed memory */
    buffer_u64(out, 0); /* the working set */
    buffer_u32(out, 0); /* sampling factors by type */
    serializer_tagged_string(out, "aotsym");
    serializer_end_object(out);
    serializer_end(out, w->flushed + out->size);
    return flush(w, err);
}

static bool check_size(uint64_t size, const char *path, struct error *err)
{
    return size <= INT32_MAX ||
           fail(err, ERR_UNSUPPORTED, "%s: this heap does not fit in the 2 GiB of a .gcdump", path);
}

static bool check_not_terminal(const struct staged_file *file, struct error *err)
{
    return !isatty(file->fd) || fail(err, ERR_IO, "a gcdump is not for a terminal; give a file");
}

bool gcdump_save(const struct heap *heap, const char *path, const struct heap_progress *progress,
                 struct error *err)
{
    struct writer w = {heap};
    number_live_objects(&w);
    add_objects(&w, progress);
    add_roots(&w);
    bool ok = check_size(w.records.size + w.starts.count * (4 + 8), path, err) &&
              staged_open_output(&w.file, path, NULL, err) && check_not_terminal(&w.file, err) &&
              write_file(&w, err) && check_size(w.flushed, path, err) &&
              heap_may_be_saved(heap, path, err) && staged_commit(&w.file, err);
    staged_close(&w.file);
    buffer_deinit(&w.out);
    buffer_deinit(&w.records);
    vec_deinit(&w.starts);
    vec_deinit(&w.made_up);
    arena_deinit(&w.arena);
    free(w.ids);
    return ok;
}
