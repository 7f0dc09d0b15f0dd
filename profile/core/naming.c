#include "profile/core/naming.h"

#include <inttypes.h>
#include <stdio.h>

bool describe_code(const struct name_table *names, uint64_t vaddr, struct description *out)
{
    struct named_code code;
    struct source_line line;
    if (!name_table_find_code(names, vaddr, &code))
        return false;
    name_table_code_name(names, code.index, out->room);
    out->name = out->room;
    out->module = name_table_assembly(names, code.assembly);
    out->traits.is_managed = code.kind != CODE_FUNCTION;
    out->traits.is_plumbing = code.is_plumbing;
    if (name_table_assembly_is_own(names, code.assembly))
        out->traits.owner = OWNER_USER;
    else if (code.assembly || code.is_plumbing)
        out->traits.owner = OWNER_OTHER;
    if (name_table_find_line(names, vaddr, &line)) {
        out->file = line.file;
        out->line = line.line;
    }
    return true;
}

static void name_location(struct profile *profile, const struct namer *namer,
                          struct location *location)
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
    rowset_each (struct location, location, &profile->locations)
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
