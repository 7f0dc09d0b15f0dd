#include "inspect/heap/gc.h"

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

static bool is_server(struct target *target)
{
    uint64_t kind;
    return value_read(target, fact_global(target, CLR_GC_KIND), &kind) && kind == GC_HEAP_SVR;
}

static struct target_value collector_static(struct target *target, enum clr_fact member)
{
    return fact_static(target, member, is_server(target) ? "SVR::" : "WKS::");
}

/* `heap` is absent for the workstation collector. */
static struct target_value heap_member(struct target *target, struct target_value heap,
                                       enum clr_fact member)
{
    return heap.layout ? fact_field(target, heap, member) : collector_static(target, member);
}

static bool is_set(struct target *target, enum clr_fact flag)
{
    uint64_t number;
    return value_read(target, collector_static(target, flag), &number) && number;
}

/* The first is set around a collection that stops the program, the second whenever the collector
 * stops it, as a background collection does for its last marking. Between such stops a background
 * collection moves nothing. */
bool gc_is_collecting(struct target *target)
{
    return is_set(target, CLR_HEAP_IS_COLLECTING) ||
           is_set(target, CLR_COLLECTOR_HAS_STOPPED_THREADS);
}

/* A context is followed by room for the filler that will close it. */
static void add_context(struct reader *r, struct target_value context)
{
    uint64_t start, limit;
    if (fact_read(r->target, context, CLR_CONTEXT_NEXT, &start) &&
        fact_read(r->target, context, CLR_CONTEXT_LIMIT, &limit) && start && start <= limit &&
        limit <= UINT64_MAX - min_obj_size)
        vec_push(&r->gc->unused, (struct address_range){start, limit + min_obj_size});
}

static void add_thread_contexts(struct reader *r)
{
    struct target *target = r->target;
    struct arena arena = {0};
    struct thread_records records = thread_records_read(target, &arena);
    vec_each (record, &records) {
        struct target_value bytes =
            fact_field(target, fact_at(target, CLR_THREAD, record->address), CLR_THREAD_CONTEXT);
        if (bytes.layout && bytes.layout->kind == LAYOUT_STRUCT)
            bytes = fact_field(target, bytes, CLR_CONTEXT_WRAPPER_BYTES);
        add_context(r, fact_at(target, CLR_CONTEXT, bytes.address));
    }
    arena_deinit(&arena);
}

/* The region that is being allocated in has its end in the heap, not in its own record. */
struct open_region {
    uint64_t address, end;
};

/* False if the record is unreadable or makes no sense. */
static bool read_region(struct target *target, struct target_value record, struct open_region open,
                        struct region *out)
{
    uint64_t flags, limit;
    if (!fact_read(target, record, CLR_REGION_START, &out->start) ||
        !fact_read(target, record, CLR_REGION_END, &out->end) ||
        !fact_read(target, record, CLR_REGION_LIMIT, &limit) ||
        !fact_read(target, record, CLR_REGION_FLAGS, &flags))
        return false;
    if (record.address == open.address)
        out->end = open.end;
    if (flags & heap_segment_flags_readonly)
        out->part = PART_FROZEN;
    return out->start && out->start % 8 == 0 && out->start <= out->end && out->end <= limit &&
           out->end - out->start < REGION_SIZE_LIMIT;
}

static bool add_regions(struct reader *r, struct target_value link, enum heap_part part,
                        struct open_region open)
{
    struct target *target = r->target;
    for (uint64_t address; value_read(target, link, &address);) {
        if (!address)
            return true;
        struct target_value record = value_follow(target, link);
        struct region region = {.part = part};
        if (intmap_slot(&r->seen, address)->number++ || !read_region(target, record, open, &region))
            return false;
        if (region.start < region.end)
            vec_push(&r->gc->regions, region);
        link = fact_field(target, record, CLR_REGION_NEXT);
    }
    return false;
}

static void add_heap(struct reader *r, struct target_value heap)
{
    struct target *target = r->target;
    struct open_region open;
    if (!value_read(target, heap_member(target, heap, CLR_HEAP_OPEN_REGION), &open.address) ||
        !value_read(target, heap_member(target, heap, CLR_HEAP_OPEN_REGION_END), &open.end)) {
        r->gc->lacks_regions = true;
        open = (struct open_region){0};
    }
    struct target_value generations = heap_member(target, heap, CLR_HEAP_GENERATIONS);
    for (enum heap_part part = 0; part < PART_FROZEN; part++) {
        struct target_value generation = value_element(target, generations, part);
        r->gc->lacks_regions |=
            !add_regions(r, fact_field(target, generation, CLR_GENERATION_REGIONS), part, open);
    }
    struct target_value youngest = value_element(target, generations, PART_GEN0);
    add_context(r, fact_field(target, youngest, CLR_GENERATION_CONTEXT));
    vec_push(&r->gc->finalize_queues,
             value_follow(target, heap_member(target, heap, CLR_HEAP_FINALIZER_QUEUE)));
}

static void add_server_heaps(struct reader *r)
{
    struct target *target = r->target;
    struct target_value heaps = collector_static(target, CLR_SERVER_HEAPS);
    uint64_t count;
    bool is_counted = value_read(target, collector_static(target, CLR_SERVER_HEAP_COUNT), &count) &&
                      count <= MAX_SUPPORTED_CPUS;
    r->gc->heap_count = is_counted ? (uint32_t)count : 0;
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

bool gc_is_described(struct target *target, struct error *err)
{
    enum clr_fact missing = facts_missing(target, CLR_FEATURE_HEAP);
    return !missing || fail(err, ERR_UNSUPPORTED, "%s: %s", target->program->symbols->file.path,
                            fact_complaint(target, missing));
}

static bool check_collector(struct target *target, struct error *err)
{
    const char *path = target->program->path;
    struct target_value kind = fact_global(target, CLR_GC_KIND);
    uint64_t number;
    if (!gc_is_described(target, err))
        return false;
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
    return gc_is_described(target, err);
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
