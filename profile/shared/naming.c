#include "profile/shared/naming.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "stacks/c_library.h"

/* The agent names a function that has no symbol by its address in its file. */
static void place_in_module(struct place_description *found)
{
    char address[sizeof "0x0123456789abcdef"];
    if (!found->module || !*found->module || !text_after(found->name, "0x") ||
        snprintf(address, sizeof address, "%s", found->name) >= (int)sizeof address)
        return;
    snprintf(found->room, sizeof found->room, "%s+%s", found->module, address);
    found->name = found->room;
}

static uint32_t add_location(struct profile *profile, struct profile_place place)
{
    uint32_t row =
        rowset_add(&profile->locations, &place, sizeof place, sizeof(struct profile_location));
    profile->failed |= !row;
    return row;
}

static uint32_t add_tail_call(struct profile *profile, uint32_t space, struct tail_call call)
{
    if (!call.vaddr) {
        uint32_t text = profile_string(profile, "[frame.missing]");
        return add_location(profile, (struct profile_place){text, SPACE_TEXT});
    }
    uint32_t depth = call.kind == ADDRESS_ANYWHERE ? DEPTH_WHOLE_METHOD : 0;
    uint32_t row = add_location(profile, (struct profile_place){call.vaddr, space, depth});
    if (row) /* no sample has this place, since it is not the start of an instruction */
        ((struct profile_location *)rowset_row(&profile->locations, row))->is_tail_call = true;
    return row;
}

static void find_skipped_frames(struct profile *profile, const struct namer *namer,
                                struct stack_node *node)
{
    const struct stack_node *caller =
        node->key.caller ? rowset_row(&profile->stacks, node->key.caller) : NULL;
    struct tail_calls calls;
    node->skipped = 0;
    if (!caller || caller->key.space != node->key.space ||
        !place_is_code(profile_location(profile, node->location)->place) ||
        !namer->find_tail_calls(namer->context, node->key.address, caller->key.address, &calls))
        return;
    while (calls.count) {
        struct skipped_frame frame = {
            add_tail_call(profile, node->key.space, calls.items[--calls.count]), node->skipped};
        node->skipped = rowset_add(&profile->skipped, &frame, sizeof frame, sizeof frame);
        profile->failed |= !node->skipped;
    }
}

static void name_location(struct profile *profile, const struct namer *namer, uint32_t row)
{
    struct profile_location *location = rowset_row(&profile->locations, row);
    struct place_description found;
    memset(&found, 0, offsetof(struct place_description, room));
    struct function_key key = {(uint32_t)location->place.address};
    found.traits.is_named = true;
    if (location->place.space != SPACE_TEXT) {
        namer->describe(namer->context, location->place, &found);
        if (!found.name || !*found.name) {
            snprintf(found.room, sizeof found.room, "0x%" PRIx64, location->place.address);
            found.name = found.room;
            found.traits.is_named = false;
        }
        place_in_module(&found);
        found.traits.starts_threads =
            may_start_thread(found.name, found.module ? found.module : "");
        key.name = profile_string(profile, found.name);
        key.module = profile_string(profile, found.module);
    }
    location->file = profile_string(profile, found.file);
    location->line = found.line;
    location->is_plumbing = found.is_plumbing;
    location->function = rowset_add(&profile->functions, &key, sizeof key, sizeof(struct function));
    if (!location->function) {
        profile->failed = true;
        return;
    }
    struct function *function = rowset_row(&profile->functions, location->function);
    function->traits = found.traits;
    function->file = function->file ? function->file : location->file;
    if (found.is_inlined) {
        struct profile_place next = location->place;
        next.depth++;
        uint32_t outer_row = add_location(profile, next); /* which may move the rows */
        location = rowset_row(&profile->locations, row);
        location->inlined_into = outer_row;
        struct profile_location *outer =
            rowset_row(&profile->locations, outer_row ? outer_row : row);
        outer->is_tail_call = location->is_tail_call;
        location->is_tail_call = false;
    }
}

bool profile_name(struct profile *profile, const struct namer *namer)
{
    profile->failed = false;
    for (uint32_t row = 1; namer->find_tail_calls && row <= profile->stacks.count; row++)
        find_skipped_frames(profile, namer, rowset_row(&profile->stacks, row));
    for (uint32_t row = 1; row <= profile->locations.count; row++) /* also those that it adds */
        name_location(profile, namer, row);
    rowset_each (struct profile_thread, thread, &profile->threads)
        if (!thread->name && namer->thread_name)
            thread->name = profile_string(profile, namer->thread_name(namer->context, thread->id));
    return !profile->failed;
}

static size_t fold_plumbing(const struct profile *profile, uint32_t *frames, size_t count)
{
    size_t newest = 0, kept = 0;
    for (; newest < count; newest++) {
        if (profile_function_at(profile, frames[newest])->traits.is_managed &&
            !profile_location(profile, frames[newest])->is_plumbing)
            break;
    }
    if (newest == count)
        return count;
    for (; count > newest + 1; count--) {
        if (!profile_function_at(profile, frames[count - 1])->traits.starts_threads &&
            !profile_location(profile, frames[count - 1])->is_plumbing)
            break;
    }
    bool has_type = !place_is_code(profile_location(profile, frames[0])->place);
    for (size_t i = 0; i < count; i++)
        if ((i + 1 == newest && !has_type) || !profile_location(profile, frames[i])->is_plumbing)
            frames[kept++] = frames[i];
    return kept;
}

/* Appends the frames at a location, or if they would pass `limit` only the physical one. */
static size_t add_frames(const struct profile *profile, uint32_t location, uint32_t *frames,
                         size_t count, size_t limit)
{
    size_t first = count;
    bool fits = true;
    for (; location; location = profile_location(profile, location)->inlined_into) {
        fits &= count < limit;
        count = fits ? count : first;
        frames[count++] = location;
    }
    return count;
}

size_t profile_frames(const struct profile *profile, uint32_t stack,
                      uint32_t out[STACK_DEPTH_LIMIT])
{
    size_t count = 0;
    while (stack && count < STACK_DEPTH_LIMIT) {
        const struct stack_node *node = rowset_row(&profile->stacks, stack);
        size_t callers = node->depth - 1; /* for which room is kept */
        size_t limit = callers < STACK_DEPTH_LIMIT ? STACK_DEPTH_LIMIT - callers : 0;
        count = add_frames(profile, node->location, out, count, limit);
        for (uint32_t row = node->skipped; row && count < limit;) {
            const struct skipped_frame *skipped = rowset_row(&profile->skipped, row);
            count = add_frames(profile, skipped->location, out, count, limit);
            row = skipped->older;
        }
        stack = node->key.caller;
    }
    return profile->shows_plumbing ? count : fold_plumbing(profile, out, count);
}

void profile_write_function(const struct profile *profile, const struct function *function,
                            void (*write)(struct sink *, const char *), struct sink *sink)
{
    if (profile->shows_modules && function->key.module) {
        write(sink, profile_text(profile, function->key.module));
        write(sink, "!");
    }
    write(sink, profile_text(profile, function->key.name));
}

void profile_write_thread(const struct profile *profile, const struct profile_thread *thread,
                          void (*write)(struct sink *, const char *), struct sink *sink)
{
    write(sink, profile_text(profile, thread->name));
    sink_printf(sink, thread->name ? " (%" PRIu64 ")" : "Thread %" PRIu64, thread->id);
}
