#include "inspect/heap/heap.h"

#include <time.h>

#include "base/clock.h"
#include "base/text.h"
#include "inspect/threads.h"

enum { COLLECTION_WAIT_SECONDS = 10, DAMAGE_TRY_LIMIT = 5, DAMAGE_PAUSE_SECONDS = 1 };

struct reader {
    struct heap *heap;
    struct scan scan;
    enum heap_part part;
    size_t next_dependent;
    const struct heap_type *string_type;
    VEC(bool) is_box; /* by type */
    VEC(uint64_t) boxes;
};

/* The runtime keeps the blocks of statics in a list, which would explain nothing. So each static is
 * a root by itself. Blocks of thread statics have the same types, but are not pinned. */
static inline bool add_run(struct reader *r, const struct heap_object *object, uint64_t start,
                           uint64_t count, bool *has_room)
{
    for (uint64_t slot = start, target; slot < start + 8 * count; slot += 8) {
        if (!scan_word(&r->scan, slot, &target)) {
            scan_lose_rest(&r->scan, object, slot);
            return false;
        }
        if (target && object->type->is_statics && r->part == PART_PINNED)
            vec_push(&r->heap->roots.all, (struct root){target, slot, .kind = ROOT_STATIC});
        else if (target)
            *has_room &= graph_add_reference(&r->heap->graph, target,
                                             (uint32_t)((slot - object->address) / 8));
    }
    return true;
}

static bool add_references(struct reader *r, const struct heap_object *object)
{
    const struct heap_type *type = object->type;
    uint64_t base = object->address + (type->element_size ? heap_type_data_offset(type) : 0);
    uint64_t count = type->element_size ? object->length : 1;
    bool has_room = true;
    for (uint64_t i = 0; i < count; i++, base += type->element_size)
        vec_each (run, &type->runs)
            if (!add_run(r, object, base + run->offset, run->count, &has_room))
                return has_room;
    return has_room;
}

static bool add_node(struct reader *r, const struct heap_object *object)
{
    struct heap *heap = r->heap;
    if (!graph_add_object(&heap->graph, object) ||
        (object->type->runs.count && !add_references(r, object)))
        return false;
    if (r->part == PART_FROZEN)
        vec_push(&heap->roots.all, (struct root){object->address, .kind = ROOT_FROZEN});
    for (; r->next_dependent < heap->roots.dependents.count; r->next_dependent++) {
        struct dependent handle = heap->roots.dependents.items[r->next_dependent];
        if (handle.key > object->address)
            break;
        if (handle.key == object->address &&
            !graph_add_reference(&heap->graph, handle.value, DEPENDENT_SLOT))
            return false;
    }
    return true;
}

static void add_preview(struct reader *r, const struct heap_object *string)
{
    enum { TEXT_OFFSET = 4 }; /* in the word that starts with the length */
    uint64_t words[(TEXT_OFFSET + 2 * PREVIEW_LENGTH + 7) / 8] = {0};
    for (size_t i = 0; i < COUNT_OF(words) && 8 * (i + 2) < string->size; i++)
        scan_word(&r->scan, string->address + 8 * (i + 1), &words[i]);
    struct preview preview = {string->address};
    memcpy(preview.text, (char *)words + TEXT_OFFSET, sizeof preview.text);
    vec_push(&r->heap->previews, preview);
}

static void meet_new_types(struct reader *r)
{
    struct heap *heap = r->heap;
    while (heap->by_type.count < heap->types.all.count) {
        const struct heap_type *type = heap->types.all.items[heap->by_type.count];
        vec_push(&heap->by_type, (struct heap_amount){0});
        vec_push(&r->is_box, heap->needs.chains && tasks_is_box_type(type->name));
        if (heap->needs.strings && text_equal(type->name, "string"))
            r->string_type = type;
    }
}

static bool read_region(struct reader *r, struct region region)
{
    struct heap *heap = r->heap;
    struct heap_amount *part = &heap->parts[region.part];
    r->part = region.part;
    scan_enter(&r->scan, region);
    graph_enter_region(&heap->graph);
    for (struct heap_object object; scan_next(&r->scan, &object);) {
        uint32_t type = object.type->index;
        if (type >= r->is_box.count)
            meet_new_types(r);
        heap->by_type.items[type].count++;
        heap->by_type.items[type].size += object.size;
        part->count++;
        part->size += object.size;
        if (r->is_box.items[type])
            vec_push(&r->boxes, object.address);
        if (object.type == r->string_type)
            add_preview(r, &object);
        if (heap->needs.graph && !add_node(r, &object))
            return false;
    }
    return true;
}

/* With `may_give_up`, it stops after the first region that is damaged. */
static bool read_objects(struct heap *heap, bool may_give_up, const struct heap_progress *progress,
                         struct error *err)
{
    struct reader r = {heap};
    uint64_t done = 0, total = 0;
    bool has_room = true;
    vec_each (region, &heap->gc.regions)
        total += region->end - region->start;
    scan_init(&r.scan, &heap->types, &heap->gc);
    heap->graph = (struct graph){&heap->gc, &heap->types, heap->needs.slots};
    vec_each (region, &heap->gc.regions) {
        progress_show(progress, "reading the heap", done, total);
        done += region->end - region->start;
        has_room = read_region(&r, *region);
        if (!has_room || (may_give_up && r.scan.damaged.places))
            break;
    }
    meet_new_types(&r);
    heap->unreadable = r.scan.unreadable;
    heap->damaged = r.scan.damaged;
    memcpy(heap->free_bytes, r.scan.free_bytes, sizeof heap->free_bytes);
    chains_read(&heap->tasks, r.boxes.items, r.boxes.count, &heap->chains);
    scan_deinit(&r.scan);
    vec_deinit(&r.is_box);
    vec_deinit(&r.boxes);
    return has_room || fail(err, ERR_UNSUPPORTED,
                            "%s: the heap has more than %u objects or references, so only --counts "
                            "and --async can read it",
                            heap->target->program->path, GRAPH_SIZE_LIMIT);
}

static void forget_try(struct heap *heap)
{
    gc_deinit(&heap->gc);
    memset(heap->parts, 0, sizeof heap->parts);
    vec_deinit(&heap->by_type);
    graph_deinit(&heap->graph);
    roots_deinit(&heap->roots);
    vec_deinit(&heap->previews);
    chains_deinit(&heap->chains);
}

static bool read_stopped(struct heap *heap, bool may_give_up, const struct heap_progress *progress,
                         struct error *err)
{
    forget_try(heap);
    if (!gc_read(heap->target, &heap->gc, err))
        return false;
    if (heap->needs.graph)
        roots_read(heap->target, &heap->gc, &heap->roots);
    return read_objects(heap, may_give_up, progress, err);
}

/* Pauses the process at a moment when it is not collecting, if one comes in time. */
static bool pause_between_collections(struct heap *heap, const struct heap_progress *progress,
                                      struct error *err)
{
    struct target *target = heap->target;
    double start = clock_seconds();
    for (;; nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL)) {
        double waited = clock_seconds() - start;
        target_forget(target);
        bool is_late = waited >= COLLECTION_WAIT_SECONDS;
        if (is_late || !gc_is_collecting(target)) {
            heap->pause_count++;
            if (!target_pause(target, err))
                return false;
            if (is_late || !gc_is_collecting(target))
                return true;
            target_resume(target);
        }
        progress_show(progress, "waiting for a collection to end", (uint64_t)waited,
                      COLLECTION_WAIT_SECONDS);
    }
}

/* Layouts take longer to look up than a small heap takes to read, so a rehearsal on the running
 * process does that. Whatever it reads is thrown away. */
static bool rehearse(struct heap *heap, struct error *err)
{
    if (!gc_read(heap->target, &heap->gc, err))
        return false;
    if (heap->needs.graph)
        roots_read(heap->target, &heap->gc, &heap->roots);
    return true;
}

static bool read_process(struct heap *heap, const struct heap_progress *progress, struct error *err)
{
    struct target *target = heap->target;
    bool ok = rehearse(heap, err);
    for (unsigned try = 1; ok; try++) {
        ok = pause_between_collections(heap, progress, err);
        bool may_give_up = ok && try < DAMAGE_TRY_LIMIT && !gc_is_collecting(target) &&
                           target->paused_seconds < DAMAGE_PAUSE_SECONDS;
        ok = ok && read_stopped(heap, may_give_up, progress, err);
        target_resume(target);
        if (!ok || !may_give_up || !(heap->damaged.places || heap->gc.lacks_regions))
            break;
        nanosleep(&(struct timespec){.tv_nsec = 10000000L * try}, NULL);
    }
    return ok;
}

bool heap_read(struct heap *heap, struct target *target, struct heap_needs needs,
               const struct heap_progress *progress, struct error *err)
{
    *heap = (struct heap){target, needs};
    if (!heap_types_init(&heap->types, target, err))
        return false;
    if (needs.chains)
        tasks_init(&heap->tasks, target);
    if (!(target->kind == TARGET_PROCESS ? read_process(heap, progress, err)
                                         : read_stopped(heap, false, progress, err)))
        return false;
    enum clr_fact missing = facts_missing(target, CLR_FEATURE_ASYNC);
    if (needs.chains && missing)
        return fail(err, ERR_UNSUPPORTED, "%s: %s", target->program->symbols->file.path,
                    fact_complaint(target, missing));
    if (needs.graph) {
        graph_finish(&heap->graph, progress);
        roots_finish(&heap->roots, &heap->graph);
    }
    return true;
}

bool heap_may_be_saved(const struct heap *heap, const char *path, struct error *err)
{
    return !heap->target->is_interrupted || fail(err, ERR_IO, "%s: not written: interrupted", path);
}

void heap_deinit(struct heap *heap)
{
    forget_try(heap);
    tasks_deinit(&heap->tasks);
    heap_types_deinit(&heap->types);
}
