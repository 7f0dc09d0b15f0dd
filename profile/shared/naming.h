/* naming.h: gives a profile's addresses their names, and its stacks the shape that displays show.
 */
#pragma once

#include "profile/shared/profile.h"
#include "stacks/tail_calls.h"

enum ownership { OWNER_UNKNOWN, OWNER_USER, OWNER_OTHER };

struct function_traits {
    bool is_named; /* if not, the function is named by its address */
    bool is_managed;
    bool starts_threads; /* set by profile_name: it may be part of how the C library does that */
    enum ownership owner;
};

/* What a source says of one frame or type. Strings are borrowed until the next question, and are
 * NULL where unknown. */
struct place_description {
    const char *name, *module, *file;
    uint32_t line;
    bool is_inlined;  /* so the place has another frame, at the next depth */
    bool is_plumbing; /* here; it may be inlined elsewhere too */
    struct function_traits traits;
    char room[NAME_SIZE_LIMIT]; /* for the name */
};

struct namer {
    /* Leaves `out` without a name if the source knows none. It is never asked about SPACE_TEXT. */
    void (*describe)(void *context, struct profile_place place, struct place_description *out);
    /* Gives NULL if the thread has no name. */
    const char *(*thread_name)(void *context, uint64_t id);
    void *context;
    /* As tail_calls_find, but with the profile's addresses. It may be NULL. */
    bool (*find_tail_calls)(void *context, uint64_t callee, uint64_t caller,
                            struct tail_calls *out);
};

struct function {
    struct function_key {
        uint32_t name, module;
    } key;
    uint32_t file;
    struct function_traits traits;
};

/* Names the profile's locations and threads, as every writer needs. False if memory ran out. */
bool profile_name(struct profile *profile, const struct namer *namer);

/* Writes the numbers of a stack's locations, newest first, and returns how many there are. Inlined
 * frames and tail calls are among them, as far as the physical frames leave room.
 *
 * Unless the profile `shows_plumbing`, that is left out of a stack with managed code, except for
 * the frame that the newest method called: time in the runtime is not that method's own. The C
 * library's frames at the thread's entry go too. */
size_t profile_frames(const struct profile *profile, uint32_t stack,
                      uint32_t out[STACK_DEPTH_LIMIT]);

/* Writes a function's name as displays show it, through `write`, which may escape it. */
void profile_write_function(const struct profile *profile, const struct function *function,
                            void (*write)(struct sink *, const char *), struct sink *sink);
/* Writes a thread likewise, as "name (id)" or "Thread id". */
void profile_write_thread(const struct profile *profile, const struct profile_thread *thread,
                          void (*write)(struct sink *, const char *), struct sink *sink);

static inline const struct profile_location *profile_location(const struct profile *profile,
                                                              uint32_t row)
{
    return rowset_row(&profile->locations, row);
}

static inline const struct function *profile_function_at(const struct profile *profile,
                                                         uint32_t location)
{
    return rowset_row(&profile->functions, profile_location(profile, location)->function);
}

static inline bool place_is_code(struct profile_place place)
{
    return place.space != SPACE_TEXT && place.space != SPACE_TYPE;
}
