#include "profile/shared/naming.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"

/* The agent names a function that has no symbol by its address in its file. */
static void place_in_module(struct description *found)
{
    char address[sizeof "0x0123456789abcdef"];
    if (!found->module || !*found->module || !text_after(found->name, "0x") ||
        snprintf(address, sizeof address, "%s", found->name) >= (int)sizeof address)
        return;
    snprintf(found->room, sizeof found->room, "%s+%s", found->module, address);
    found->name = found->room;
}

static bool starts_threads(const struct description *found)
{
    const char *module = found->module ? found->module : "";
    return text_equal(found->name, "_start") || text_after(module, "libc.") ||
           text_after(module, "libc-") || text_after(module, "libpthread") ||
           text_after(module, "ld-");
}

static void name_location(struct profile *profile, const struct namer *namer,
                          struct profile_location *location)
{
    struct description found;
    memset(&found, 0, offsetof(struct description, room));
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
        found.traits.starts_threads = starts_threads(&found);
        key.name = profile_string(profile, found.name);
        key.module = profile_string(profile, found.module);
    }
    location->file = profile_string(profile, found.file);
    location->line = found.line;
    location->function = rowset_add(&profile->functions, &key, sizeof key, sizeof(struct function));
    if (!location->function) {
        profile->failed = true;
        return;
    }
    struct function *function = rowset_row(&profile->functions, location->function);
    function->traits = found.traits;
    function->file = function->file ? function->file : location->file;
}

bool profile_name(struct profile *profile, const struct namer *namer)
{
    profile->failed = false;
    rowset_each (struct profile_location, location, &profile->locations)
        name_location(profile, namer, location);
    rowset_each (struct profile_thread, thread, &profile->threads)
        if (!thread->name && namer->thread_name)
            thread->name = profile_string(profile, namer->thread_name(namer->context, thread->id));
    return !profile->failed;
}

static size_t fold_plumbing(const struct profile *profile, uint32_t *frames, size_t count)
{
    size_t newest = 0, kept = 0;
    for (; newest < count; newest++) {
        struct function_traits traits = profile_function_at(profile, frames[newest])->traits;
        if (traits.is_managed && !traits.is_plumbing)
            break;
    }
    if (newest == count)
        return count;
    for (; count > newest + 1; count--) {
        struct function_traits traits = profile_function_at(profile, frames[count - 1])->traits;
        if (!traits.starts_threads && !traits.is_plumbing)
            break;
    }
    bool has_type = !place_is_code(profile_location(profile, frames[0])->place);
    for (size_t i = 0; i < count; i++)
        if ((i + 1 == newest && !has_type) ||
            !profile_function_at(profile, frames[i])->traits.is_plumbing)
            frames[kept++] = frames[i];
    return kept;
}

size_t profile_frames(const struct profile *profile, uint32_t stack,
                      uint32_t out[STACK_DEPTH_LIMIT])
{
    size_t count = 0;
    while (stack && count < STACK_DEPTH_LIMIT) {
        const struct stack_node *node = rowset_row(&profile->stacks, stack);
        out[count++] = node->location;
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
