/* checksum.h: the hash that a compiler recorded for a source file. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

enum checksum_kind { CHECKSUM_NONE, CHECKSUM_MD5, CHECKSUM_SHA1, CHECKSUM_SHA256 };

enum { CHECKSUM_SIZE_LIMIT = 32 };

/* Zeroed, it stands for none. */
struct checksum {
    enum checksum_kind kind;
    uint8_t digest[CHECKSUM_SIZE_LIMIT];
};

/* Each gives none for a digest of the wrong size, and for an algorithm that it does not know. */
struct checksum checksum_make(enum checksum_kind kind, struct bytes digest);
struct checksum checksum_by_guid(struct bytes algorithm, struct bytes digest);
struct checksum checksum_parse(const char *text);

struct checksum checksum_of(enum checksum_kind kind, struct bytes contents);
bool checksum_equal(const struct checksum *a, const struct checksum *b);
/* Anything matches no checksum. */
bool checksum_matches(const struct checksum *checksum, struct bytes contents);
/* Whether `contents` match, if need be after their line ends are put back as they were before git
 * changed them. Only then are they changed. */
bool checksum_restore(const struct checksum *checksum, struct buffer *contents);

/* The digest in lower case, and "sha256:" followed by that. */
const char *checksum_hex(const struct checksum *checksum, struct arena *arena);
const char *checksum_text(const struct checksum *checksum, struct arena *arena);
