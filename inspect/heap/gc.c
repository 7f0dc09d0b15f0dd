#include "inspect/heap/gc.h"

#include <stdio.h>

#include "base/map.h"
#include "base/search.h"
#include "inspect/thread_records.h"

/* From the runtime's gcinterface.h and gcpriv.h. */
enum {
    GC_HEAP_WKS = 1,
    GC_HEAP_SVR = 2,
    MAX_SUPPORTED_CPUS = 1024,
    heap_segment_flags_readonly = 1,
    min_obj_size = 24,
};

/* Offsets into a region are kept in 32 bits of words. */
#define REGION_SIZE_LIMIT (8ULL << 32)

struct reader {
    struct target *target;
    struct gc *gc;
    struct intmap seen; /* regions, so that a damaged list ends */
};

static uint64_t global_number(struct target *target, const char *name)
{
    return value_number(target, value_global(target, name), "");
}

static bool is_server(struct target *target)
{
    return global_number(target, "g_gc_heap_type") == GC_HEAP_SVR;
}

static struct target_value collector_global(struct target *target, const char *class,
                                            const char *member)
{
    char name[100];
    snprintf(name, sizeof name, "%s::%s::%s", is_server(target) ? "SVR" : "WKS", class, member);
    return value_global(target, name);
}

/* `heap` is absent for the workstation collector. */
static struct target_value heap_member(struct target *target, struct target_value heap,
                                       const char *member)
{
    return heap.layout ? value_field(target, heap, member)
                       : collector_global(target, "gc_heap", member);
}

/* The first is set around a collection that stops the program, the second whenever the collector
 * stops it, as a background collection does for its last marking. Between such stops a background
 * collection moves nothing. */
bool gc_is_collecting(struct target *target)
{
    return value_number(target, collector_global(target, "gc_heap", "gc_started"), "m_val") ||
           value_number(target, collector_global(target, "GCHeap", "GcInProgress"), "m_val");
}

/* A context is followed by room for the filler that will close it. */
static void add_context(struct reader *r, struct target_value context)
{
    uint64_t start = value_number(r->target, context, "alloc_ptr");
    uint64_t limit = value_number(r->target, context, "alloc_limit");
    if (start && start <= limit && limit < limit + min_obj_size)
        vec_push(&r->gc->unused, (struct address_range){start, limit + min_obj_size});
}

static void add_thread_contexts(struct reader *r)
{
    struct arena arena = {0};
    struct thread_records records = thread_records_read(r->target, &arena);
    vec_each (record, &records) {
        struct target_value thread = value_native(r->target, "Thread", record->address);
        struct target_value wrapper =
            value_field(r->target, thread, "m_eeAllocContext"); /* .NET 10 */
        struct target_value bytes =
            value_field(r->target, wrapper.layout ? wrapper : thread, "m_rgbAllocContextBuffer");
        if (bytes.layout)
            add_context(r, value_native(r->target, "gc_alloc_context", bytes.address));
    }
    arena_deinit(&arena);
}

/* The region that is being allocated in has its end in the heap, not in its own record. */
struct open_region {
    uint64_t address, end;
};

static bool add_regions(struct reader *r, struct target_value link, enum heap_part part,
                        struct open_region open)
{
    struct target *target = r->target;
    for (uint64_t address; value_read(target, link, &address);) {
        if (!address)
            return true;
        struct target_value record = value_follow(target, link);
        struct region region = {value_number(target, record, "mem"),
                                value_number(target, record, "allocated"), part};
        if (address == open.address)
            region.end = open.end;
        if (value_number(target, record, "flags") & heap_segment_flags_readonly)
            region.part = PART_FROZEN;
        if (intmap_slot(&r->seen, address)->number++ || !region.start || region.start % 8 ||
            region.end < region.start || region.end > value_number(target, record, "reserved") ||
            region.end - region.start >= REGION_SIZE_LIMIT)
            return false;
        if (region.start < region.end)
            vec_push(&r->gc->regions, region);
        link = value_field(target, record, "next");
    }
    return false;
}

static void add_heap(struct reader *r, struct target_value heap)
{
    struct target *target = r->target;
    struct open_region open = {
        value_number(target, heap_member(target, heap, "ephemeral_heap_segment"), ""),
        value_number(target, heap_member(target, heap, "alloc_allocated"), "")};
    struct target_value generations = heap_member(target, heap, "generation_table");
    for (enum heap_part part = 0; part < PART_FROZEN; part++) {
        struct target_value first =
            value_field(target, value_element(target, generations, part), "start_segment");
        r->gc->lacks_regions |= !add_regions(r, first, part, open);
    }
    add_context(r,
                value_field(target, value_element(target, generations, 0), "allocation_context"));
    vec_push(&r->gc->finalize_queues,
             value_follow(target, heap_member(target, heap, "finalize_queue")));
}

static void add_server_heaps(struct reader *r)
{
    struct target *target = r->target;
    struct target_value heaps = collector_global(target, "gc_heap", "g_heaps");
    uint64_t count = value_number(target, collector_global(target, "gc_heap", "n_heaps"), "");
    r->gc->heap_count = count <= MAX_SUPPORTED_CPUS ? (uint32_t)count : 0;
    for (uint32_t i = 0; i < r->gc->heap_count; i++) {
        struct target_value heap = value_follow(target, value_element(target, heaps, i));
        r->gc->lacks_regions |= !heap.layout;
        if (heap.layout)
            add_heap(r, heap);
    }
}

/* Regions and ranges both begin with their start. */
static int compare_starts(const void *left, const void *right)
{
    return ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
}

static void drop_overlaps(struct gc *gc)
{
    size_t kept = 0;
    vec_each (region, &gc->regions)
        if (!kept || region->start >= gc->regions.items[kept - 1].end)
            gc->regions.items[kept++] = *region;
    gc->lacks_regions |= kept < gc->regions.count;
    gc->regions.count = kept;
}

/* A context that leaves its region is damaged, or half written. The scan then finds no object
 * there, and says so. */
static void drop_stray_contexts(struct gc *gc)
{
    size_t kept = 0;
    vec_each (range, &gc->unused) {
        size_t index = gc_region_at(gc, range->start);
        if (index < gc->regions.count && range->end - min_obj_size <= gc->regions.items[index].end)
            gc->unused.items[kept++] = *range;
    }
    gc->unused.count = kept;
}

static bool check_collector(struct target *target, struct error *err)
{
    const char *path = target->program->path;
    struct target_value kind = value_global(target, "g_gc_heap_type");
    uint64_t number;
    if (!layouts_native(target->layouts, "WKS::heap_segment"))
        return fail(err, ERR_UNSUPPORTED,
                    "%s: the symbols do not describe the garbage collector; give the whole symbol "
                    "file of this build",
                    path);
    if (!value_read(target, kind, &number))
        return fail(err, ERR_MALFORMED,
                    "%s: the program's own data cannot be read, so its heap cannot be found", path);
    if (number != GC_HEAP_WKS && number != GC_HEAP_SVR)
        return fail(err, ERR_UNSUPPORTED,
                    "%s: the runtime has not started yet, or DOTNET_GCName gave it a collector "
                    "other than its own",
                    path);
    return true;
}

bool gc_read(struct target *target, struct gc *out, struct error *err)
{
    *out = (struct gc){.heap_count = 1};
    if (!check_collector(target, err))
        return false;
    out->is_server = is_server(target);
    out->is_collecting = gc_is_collecting(target);

    struct reader r = {target, out};
    if (out->is_server)
        add_server_heaps(&r);
    else
        add_heap(&r, (struct target_value){0});
    add_thread_contexts(&r);
    intmap_deinit(&r.seen);
    vec_sort(&out->regions, compare_starts);
    vec_sort(&out->unused, compare_starts);
    drop_overlaps(out);
    drop_stray_contexts(out);
    return true;
}

void gc_deinit(struct gc *gc)
{
    vec_deinit(&gc->regions);
    vec_deinit(&gc->unused);
    vec_deinit(&gc->finalize_queues);
}

size_t gc_region_at(const struct gc *gc, uint64_t address)
{
    size_t count = gc->regions.count;
    size_t index = first_index(i, count, gc->regions.items[i].end > address);
    return index < count && gc->regions.items[index].start <= address ? index : count;
}

const char *heap_part_name(enum heap_part part)
{
    static const char *const names[PART_COUNT] = {"gen 0", "gen 1",  "gen 2",
                                                  "large", "pinned", "frozen"};
    return names[part];
}
