#include "inspect/heap/scan.h"

#include <unistd.h>

enum {
    WINDOW_SIZE = 256 << 10, /* stays in the processor's cache */
    WINDOWS_KEPT = 32,
    PAGE = 4096,
    GC_BITS = 7, /* of a MethodTable pointer, which a collection borrows */
};

void scan_init(struct scan *scan, struct heap_types *types, const struct gc *gc)
{
    *scan = (struct scan){.types = types, .gc = gc};
}

/* The pages of a core's mapping would otherwise add up to the whole heap. All of it that was ever
 * borrowed is handed back each time, since the kernel maps pages around those that are touched. */
static void note_borrowed(struct scan *scan, struct bytes view)
{
    uintptr_t start = (uintptr_t)view.data, end = start + view.size;
    if (!view.size || view.data == scan->scratch.data)
        return;
    if (!scan->borrowed.end || start < scan->borrowed.start)
        scan->borrowed.start = start - start % (uintptr_t)sysconf(_SC_PAGESIZE);
    if (end > scan->borrowed.end)
        scan->borrowed.end = end;
    if (++scan->borrow_count % WINDOWS_KEPT == 0) {
        struct bytes all = {view.data - (start - scan->borrowed.start),
                            scan->borrowed.end - scan->borrowed.start};
        mapping_evict(&(struct mapping){all}, all);
    }
}

void scan_deinit(struct scan *scan)
{
    buffer_deinit(&scan->scratch);
}

bool scan_move(struct scan *scan, uint64_t address)
{
    uint64_t left = address < scan->region.end ? scan->region.end - address : 0;
    scan->window = target_view(scan->types->target, address,
                               left < WINDOW_SIZE ? left : WINDOW_SIZE, &scan->scratch);
    note_borrowed(scan, scan->window);
    scan->window.size -= scan->window.size % 8;
    scan->window_address = address;
    return scan->window.size != 0;
}

static void lose(struct loss *loss, uint64_t start, uint64_t end)
{
    if (!loss->places++)
        loss->first_address = start;
    loss->bytes += end - start;
}

void scan_lose_rest(struct scan *scan, const struct heap_object *object, uint64_t address)
{
    lose(&scan->unreadable, address, object->address + object->size);
}

static void find_stop(struct scan *scan)
{
    const struct address_range *unused = scan->gc->unused.items;
    size_t count = scan->gc->unused.count;
    for (; scan->next_unused < count; scan->next_unused++) {
        struct address_range range = unused[scan->next_unused];
        if (range.start > scan->next || range.start >= scan->region.end)
            break;
        if (range.start < scan->next)
            continue;
        scan->next = range.end < scan->region.end ? range.end & ~7ULL : scan->region.end;
        scan->free_bytes[scan->region.part] += scan->next - range.start;
    }
    bool is_inside =
        scan->next_unused < count && unused[scan->next_unused].start < scan->region.end;
    scan->stop = is_inside ? unused[scan->next_unused].start : scan->region.end;
}

void scan_enter(struct scan *scan, struct region region)
{
    scan->region = region;
    scan->next = region.start;
    scan->window.size = 0;
    find_stop(scan);
}

static inline bool measure(struct scan *scan, struct heap_object *object)
{
    uint64_t length = 0;
    if (!object->type ||
        (object->type->element_size && !scan_word(scan, object->address + 8, &length)))
        return false;
    object->length = (uint32_t)length;
    object->size = heap_type_size(object->type, object->length);
    if (object->type->is_free) /* whose length has all 64 bits */
        object->size += length >> 32 << 32;
    return object->size >= object->type->base_size &&
           object->size <= scan->region.end - object->address;
}

static bool guess_object(struct scan *scan, uint64_t address, struct heap_object *out)
{
    uint64_t word;
    *out = (struct heap_object){address};
    if (scan_word(scan, address, &word))
        out->type = heap_types_guess(scan->types, word & ~(uint64_t)GC_BITS);
    return measure(scan, out);
}

/* A field may hold a MethodTable too, so another object must follow. */
static bool seems_object(struct scan *scan, uint64_t address)
{
    struct heap_object first, second;
    return guess_object(scan, address, &first) &&
           (address + first.size == scan->stop ||
            guess_object(scan, address + first.size, &second));
}

/* Goes to the next place that is readable, in steps that grow with the hole. */
static void skip_hole(struct scan *scan)
{
    uint64_t start = scan->next, word;
    do
        scan->next = (scan->next + (scan->next - start) / 16 + PAGE) & ~(PAGE - 1ULL);
    while (scan->next < scan->stop && !scan_word(scan, scan->next, &word));
    scan->next = scan->next < scan->stop ? scan->next : scan->stop;
    lose(&scan->unreadable, start, scan->next);
}

static void recover(struct scan *scan)
{
    uint64_t word;
    bool is_hole = !scan_word(scan, scan->next, &word);
    if (is_hole)
        skip_hole(scan);
    uint64_t start = scan->next;
    scan->next += is_hole ? 0 : 8;
    while (scan->next < scan->stop && scan_word(scan, scan->next, &word) &&
           !seems_object(scan, scan->next))
        scan->next += 8;
    if (is_hole) /* the rest of an object that began in it */
        scan->unreadable.bytes += scan->next - start;
    else
        lose(&scan->damaged, start, scan->next);
}

bool scan_next(struct scan *scan, struct heap_object *out)
{
    while (scan->next < scan->region.end) {
        if (scan->next >= scan->stop) {
            find_stop(scan);
            continue;
        }
        uint64_t word;
        out->address = scan->next;
        out->type = scan_word(scan, scan->next, &word)
                        ? heap_types_find(scan->types, word & ~(uint64_t)GC_BITS)
                        : NULL;
        if (!measure(scan, out)) {
            recover(scan);
            continue;
        }
        scan->next += out->size;
        if (out->type->resume_info_offset &&
            scan_word(scan, out->address + out->type->resume_info_offset, &word))
            out->type = heap_types_of_continuation(scan->types, out->type, word);
        if (!out->type->is_free)
            return true;
        scan->free_bytes[scan->region.part] += out->size;
    }
    return false;
}
