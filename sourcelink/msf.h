/* msf.h: the page container underneath a Windows PDB (microsoft/pdb-rs, docs/pdb/msf.md).
 *
 * A stream is a list of pages in any order, so reading one copies it. The file's bytes are
 * borrowed. Opening checks every page number; after that a read cannot fail. Safe to close while
 * zeroed. */
#pragma once

#include <sys/types.h>

#include "base/arena.h"
#include "base/cursor.h"
#include "base/error.h"

/* Other streams refer to a stream by 16 bits, of which the last value means none. */
enum { MSF_STREAM_LIMIT = 0xffff };

struct msf_stream {
    uint32_t size;      /* UINT32_MAX for one that was deleted */
    struct bytes pages; /* 32-bit page numbers */
};

struct msf {
    struct bytes file;
    uint32_t page_size, page_count;
    uint32_t free_map; /* which of each interval's two is in use: 1 or 2 */
    struct msf_stream *streams;
    uint32_t stream_count;
    struct arena arena;
};

/* True for the variants that cannot be opened too. */
bool msf_recognise(struct bytes file);
/* Errors do not name the file. Close it after a failure too. */
bool msf_open(struct msf *msf, struct bytes file, struct error *err);
void msf_close(struct msf *msf);

/* Empty if there is no such stream. */
struct bytes msf_read(const struct msf *msf, uint32_t stream, struct arena *arena);

struct msf_change {
    uint32_t stream; /* or the first number that is not taken */
    struct bytes contents;
};

/* Writes a copy of the file, whole or not at all, in which every other stream keeps its pages. */
bool msf_save(const struct msf *msf, const struct msf_change *changes, size_t change_count,
              const char *path, mode_t mode, struct error *err);

/* What reading and writing share. */

enum { MSF_MAGIC_SIZE = 32, MSF_HEADER_SIZE = 52 };

static inline uint64_t msf_pages_for(const struct msf *msf, uint64_t size)
{
    return size == UINT32_MAX ? 0 : (size + msf->page_size - 1) / msf->page_size;
}

/* The second and third page of every `page_size` pages are kept for the two free maps. */
static inline bool msf_is_reserved(const struct msf *msf, uint32_t page)
{
    return page == 0 || page % msf->page_size == 1 || page % msf->page_size == 2;
}
