/* staged.h: the one way to write a file, which appears whole or not at all.
 *
 * Bytes go to a temporary beside the destination, which a commit syncs and renames into place.
 * The temporary is locked and has a fixed name, so a second writer waits its turn, and one that a
 * killed process left behind is removed by the next.
 *
 * A destination that cannot be replaced is written to directly: a pipe, a device, or an open
 * descriptor such as /dev/stdout. Safe to close while zeroed. */
#pragma once

#include <sys/types.h>

#include "base/cursor.h"
#include "base/error.h"
#include "base/mapping.h"

struct staged_file {
    char *name; /* for messages */
    char *path; /* of the file that a commit replaces; NULL if the bytes are written directly */
    char *temporary;
    int fd;
    bool is_open;
    size_t unsynced_size;
};

/* As with cp, a new file gets `mode` less the umask, an existing one keeps its mode, and a symbolic
 * link is followed. */
bool staged_open(struct staged_file *file, const char *path, mode_t mode, struct error *err);

/* The same for a report or a trace whose destination the user names, where "-" is standard output.
 * It refuses what staged_check_output does. */
bool staged_open_output(struct staged_file *file, const char *path, const char *input,
                        struct error *err);
/* Fails if `path` is the file `input`, which may be NULL, or "-" for standard input. It also
 * refuses every ELF file, because a command finds its program, symbols and libraries by itself, and
 * a debugger does not tell which core it reads. Call this before long work. */
bool staged_check_output(const char *path, const char *input, struct error *err);
/* Whether `path` is "-", or another name for standard output. */
bool staged_is_standard_output(const char *path);

bool staged_write(struct staged_file *file, struct bytes bytes, struct error *err);
/* Writes a whole file, without keeping it in memory. */
bool staged_copy(struct staged_file *file, const struct mapping *source, struct error *err);
/* Replaces the first bytes that were written, which a pipe does not allow. */
bool staged_write_start(struct staged_file *file, struct bytes bytes, struct error *err);
bool staged_commit(struct staged_file *file, struct error *err);
/* Deletes the temporary unless it was committed. */
void staged_close(struct staged_file *file);

/* Opens, writes and commits contents that are at hand. */
bool staged_save(const char *path, mode_t mode, struct bytes bytes, struct error *err);
