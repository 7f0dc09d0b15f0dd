#include "inspect/heap/gaps.h"

#include <inttypes.h>

#include "inspect/heap/print.h"

#define GAP "Incomplete: "
#define LOST_ROOTS ", so some live objects may be taken for garbage."

static void print_loss(struct loss loss, const char *what, struct buffer *out)
{
    if (loss.places)
        print_line(out,
                   GAP "%s of the heap %s, in %s from 0x%" PRIx64 ". Their objects are missing.",
                   figure_of(loss.bytes, "byte").text, what, figure_of(loss.places, "place").text,
                   loss.first_address);
}

/* The C# names of one assembly can be missing, as when it was obfuscated. */
static uint64_t count_nameless_boxes(const struct heap *heap)
{
    uint64_t count = 0;
    for (size_t i = 0; heap->needs.chains && i < heap->by_type.count; i++)
        if (tasks_is_mangled_box_name(heap->types.all.items[i]->name))
            count += heap->by_type.items[i].count;
    return count;
}

static void print_missing_facts(const struct heap *heap, bool lacks_threads, struct buffer *out)
{
    const struct {
        enum clr_feature feature;
        bool is_needed;
    } features[] = {
        {CLR_FEATURE_COLLECTIONS, true},
        {CLR_FEATURE_THREADS, !heap->needs.graph}, /* for the memory that they allocate from */
        {CLR_FEATURE_THREAD_STATICS, heap->needs.graph},
        {CLR_FEATURE_ROOTS, heap->needs.graph},
        {CLR_FEATURE_SAVED_REGISTERS, heap->roots.lacking_stacks && !lacks_threads},
    };
    for (size_t i = 0; i < COUNT_OF(features); i++) {
        enum clr_fact missing = facts_missing(heap->target, features[i].feature);
        if (missing && features[i].is_needed)
            print_line(out, GAP "%s.", fact_complaint(heap->target, missing));
    }
}

bool gaps_print(const struct heap *heap, uint64_t broken_references, struct buffer *out)
{
    size_t start = out->size;
    bool lacks_threads = facts_missing(heap->target, CLR_FEATURE_THREADS);
    print_missing_facts(heap, lacks_threads, out);
    if (heap->gc.is_collecting)
        print_line(out,
                   GAP "the program %s a garbage collection, so objects may be missing or "
                       "counted twice, and references wrong.",
                   heap->pause_count ? "did not come out of" : "stopped in the middle of");
    if (heap->gc.lacks_regions || !heap->gc.regions.count)
        print_line(out, GAP "the collector's lists of regions cannot be read to their ends, so "
                            "objects are missing.");
    print_loss(heap->unreadable, "cannot be read", out);
    print_loss(heap->damaged,
               lacks_threads ? "cannot be told from the memory that threads allocate from"
                             : "are damaged or were being allocated",
               out);
    if (heap->roots.lacks_handles)
        print_line(out, GAP "not all handles can be read" LOST_ROOTS);
    if (heap->roots.lacks_finalizer_queue)
        print_line(out, GAP "the finalizer queue cannot be read" LOST_ROOTS);
    if (heap->roots.lacks_threads)
        print_line(out, GAP "the list of threads cannot be read to its end" LOST_ROOTS);
    if (heap->roots.lacking_stacks)
        print_line(out, GAP "the stack of %s cannot be read" LOST_ROOTS,
                   figure_of(heap->roots.lacking_stacks, "thread").text);
    if (count_nameless_boxes(heap))
        print_line(out, GAP "the symbols have no C# names for %s, which may be pending too.",
                   figure_of(count_nameless_boxes(heap), "async method").text);
    if (broken_references)
        print_line(out, GAP "no object is at the end of %s" LOST_ROOTS,
                   figure_of(broken_references, "reference").text);
    return out->size > start;
}
