/* images.h: the program and the libraries that it has loaded.
 *
 * A signal handler may not ask the loader, so it borrows a snapshot. A library may be unloaded at
 * any time, so a snapshot reads it through a mapping of its own. */
#pragma once

#include <stdatomic.h>

#include "agent/own_memory.h"
#include "agent/subscriber.h"
#include "stacks/address_space.h"
#include "stacks/function_index.h"

struct image_record {
    struct loaded_image image;
    struct module module;
    struct bytes file; /* empty if it is gone or was replaced */
    bool owns_file;
    struct bytes debug_file; /* from the distribution's debug package, if that is installed */
    struct function_index functions;
    unsigned snapshot_count;
};

struct images {
    struct module *modules; /* by address */
    struct image_record **records;
    size_t count;
    const struct image_record *program; /* NULL if there was no memory */
    uint64_t unload_count;              /* an address may have changed its meaning if this has */
    atomic_uint borrowers;
};

/* Takes a new snapshot if libraries have come or gone, and says whether it did. It may wait for the
 * loader, so the caller must not hold the agent's lock. */
bool images_refresh(void);

/* Async-signal-safe. Empty before the first refresh. */
struct images *images_borrow(void);
void images_return(struct images *images);

struct address_space images_space(const struct images *images, struct own_memory *memory);

enum { BUILD_ID_TEXT_SIZE = 2 * sizeof((struct loaded_image){0}).build_id + 1 };

void build_id_text(const struct loaded_image *image, char out[BUILD_ID_TEXT_SIZE]);
