/* staged.h: a file that appears whole or not at all.
 *
 * Bytes go to a temporary beside the destination, which a commit syncs and renames into place.
 * The temporary is locked and has a fixed name, so a second writer waits its turn, and one that a
 * killed process left behind is reused by the next. Safe to close while zeroed. */
#pragma once

#include <sys/types.h>

#include "base/cursor.h"
#include "base/error.h"
#include "base/mapping.h"

struct staged_file {
    char *path, *temporary;
    int fd;
    size_t unsynced_size;
};

/* A destination that is a symbolic link keeps the link: the file behind it is replaced. */
bool staged_open(struct staged_file *file, const char *path, mode_t mode, struct error *err);
bool staged_write(struct staged_file *file, struct bytes bytes, struct error *err);
/* Writes a whole file, without keeping it in memory. */
bool staged_copy(struct staged_file *file, const struct mapping *source, struct error *err);
/* Replaces the first bytes that were written. */
bool staged_write_start(struct staged_file *file, struct bytes bytes, struct error *err);
bool staged_commit(struct staged_file *file, struct error *err);
/* Deletes the temporary unless it was committed. */
void staged_close(struct staged_file *file);

/* All of the above, for contents that are at hand. */
bool staged_save(const char *path, mode_t mode, struct bytes bytes, struct error *err);
