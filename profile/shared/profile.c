#include "profile/shared/profile.h"

#include "base/printable.h"

enum { TEXT_SIZE_LIMIT = 4096, ORDERED_TOTAL_LIMIT = 1 << 15 };

void profile_deinit(struct profile *profile)
{
    profile_clear(profile);
    *profile = (struct profile){0};
}

void profile_clear(struct profile *profile)
{
    rowset_deinit(&profile->strings);
    rowset_deinit(&profile->locations);
    rowset_deinit(&profile->stacks);
    rowset_deinit(&profile->labels);
    rowset_deinit(&profile->threads);
    rowset_deinit(&profile->totals);
    rowset_deinit(&profile->functions);
    rowset_deinit(&profile->skipped);
    sink_deinit(&profile->ticks);
    profile->slice_shift = 0;
}

size_t profile_memory(const struct profile *profile)
{
    return rowset_memory(&profile->strings) + rowset_memory(&profile->locations) +
           rowset_memory(&profile->stacks) + rowset_memory(&profile->labels) +
           rowset_memory(&profile->threads) + rowset_memory(&profile->totals) +
           profile->ticks.capacity;
}

static uint32_t add_row(struct profile *profile, struct rowset *set, const void *key,
                        size_t key_size, size_t row_size)
{
    uint32_t row = rowset_add(set, key, key_size, row_size);
    profile->failed |= !row;
    return row;
}

uint32_t profile_string(struct profile *profile, const char *text)
{
    if (!text || !*text)
        return 0;
    char clean[TEXT_SIZE_LIMIT];
    printable_copy(clean, sizeof clean, text);
    size_t size = strlen(clean) + 1;
    return add_row(profile, &profile->strings, clean, size, size);
}

uint32_t profile_thread(struct profile *profile, uint64_t id)
{
    return add_row(profile, &profile->threads, &id, sizeof id, sizeof(struct profile_thread));
}

uint32_t profile_label(struct profile *profile, const struct label *label)
{
    static const struct label none;
    if (!label || memcmp(label, &none, sizeof none) == 0)
        return 0;
    return add_row(profile, &profile->labels, label, sizeof *label, sizeof *label);
}

uint32_t profile_push(struct profile *profile, uint32_t stack, uint32_t space, uint64_t address)
{
    struct stack_node_key key = {address, space, stack};
    uint32_t row = rowset_find(&profile->stacks, &key, sizeof key);
    if (row)
        return row;

    struct profile_place place = {address, space};
    uint32_t location = add_row(profile, &profile->locations, &place, sizeof place,
                                sizeof(struct profile_location));
    if (location)
        row = add_row(profile, &profile->stacks, &key, sizeof key, sizeof(struct stack_node));
    if (row) {
        struct stack_node *node = rowset_row(&profile->stacks, row);
        const struct stack_node *caller = stack ? rowset_row(&profile->stacks, stack) : NULL;
        node->location = location;
        node->depth = caller ? caller->depth + 1 : 1;
    }
    return row;
}

uint32_t profile_push_text(struct profile *profile, uint32_t stack, const char *text)
{
    return profile_push(profile, stack, SPACE_TEXT, profile_string(profile, text));
}

uint32_t profile_stack(struct profile *profile, uint32_t space, const uint64_t *addresses,
                       size_t count)
{
    enum { ROOM = STACK_DEPTH_LIMIT - 2 }; /* less the mark, and a type */
    uint32_t stack = count > ROOM ? profile_push_text(profile, 0, "[stack.too_deep]") : 0;
    for (size_t i = count < ROOM ? count : ROOM; i-- > 0;)
        stack = profile_push(profile, stack, space, addresses[i]);
    return stack;
}

void amount_add(struct profile_amount *sum, const struct profile_amount *more)
{
    sum->samples += more->samples;
    sum->value += more->value;
    sum->objects += more->objects;
    sum->bytes_after_sample += more->bytes_after_sample;
}

/* Merges the totals into wider slices, until they are few or time has a single slice. */
static void widen_slices(struct profile *profile)
{
    enum { FIRST_STEP = 21 }; /* 2 ms: no sampler is much faster */
    while (profile->keeps_order && profile->totals.count > ORDERED_TOTAL_LIMIT * 3 / 4) {
        unsigned step = profile->slice_shift ? 1 : FIRST_STEP;
        struct rowset merged = {0};
        bool has_slices = false;
        rowset_each (const struct total, total, &profile->totals) {
            struct total_key key = total->key;
            key.slice >>= step;
            has_slices |= key.slice != 0;
            struct total *sum = rowset_add_row(&merged, &key, sizeof key, sizeof *sum);
            if (!sum) {
                rowset_deinit(&merged);
                profile->keeps_order = false;
                return;
            }
            amount_add(&sum->amount, &total->amount);
        }
        rowset_deinit(&profile->totals);
        profile->totals = merged;
        profile->slice_shift += step;
        profile->keeps_order = has_slices;
        rowset_each (struct profile_thread, thread, &profile->threads)
            memset(thread->last_totals, 0, sizeof thread->last_totals);
    }
}

bool profile_lost_parts(struct profile *profile)
{
    bool failed = profile->failed;
    profile->failed = false;
    profile->lost += failed;
    return failed;
}

static uint32_t total_of(struct profile *profile, const struct sample *sample)
{
    struct total_key key = {sample->kind, sample->thread, sample->stack, sample->label};
    if (sample->kind > KIND_WALL)
        return add_row(profile, &profile->totals, &key, sizeof key, sizeof(struct total));

    struct profile_thread *thread = rowset_row(&profile->threads, sample->thread);
    uint32_t *last = &thread->last_totals[sample->kind == KIND_CPU];
    if (*last &&
        memcmp(rowset_row(&profile->totals, *last), &key, offsetof(struct total_key, slice)) == 0)
        return *last;
    if (profile->keeps_order && sample->time > 0)
        key.slice = (uint64_t)sample->time >> profile->slice_shift;
    *last = add_row(profile, &profile->totals, &key, sizeof key, sizeof(struct total));
    return *last;
}

void profile_add(struct profile *profile, const struct sample *sample)
{
    uint32_t row = profile->failed ? 0 : total_of(profile, sample);
    if (profile_lost_parts(profile))
        return;
    struct total *total = rowset_row(&profile->totals, row);
    amount_add(&total->amount, &sample->amount);
    profile->kinds_seen[sample->kind] += sample->amount.samples;
    if (profile->totals.count > ORDERED_TOTAL_LIMIT)
        widen_slices(profile);
}
