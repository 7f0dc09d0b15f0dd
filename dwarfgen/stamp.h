/* stamp.h: the section that says who repaired a symbol file, and from what.
 *
 * Some repairs must never be applied twice, so a stamped file is not repaired again. The section is
 * text, a `key value` pair on each line; docs/formats.md lists the keys. */
#pragma once

#include "base/buffer.h"
#include "image/elf_file.h"

#define STAMP_SECTION ".aotsym.stamp"

struct stamp {
    unsigned version[3];
    uint64_t inputs; /* the catalog's digest; zero for none */
    bool keep_unproven;
    bool is_recorded; /* the JIT's record was among the inputs; only written */
};

enum stamp_verdict {
    STAMP_CURRENT,      /* a new repair could add nothing */
    STAMP_OLDER,        /* an earlier version wrote it */
    STAMP_OTHER_INPUTS, /* it was made without the build inputs that are now at hand */
    STAMP_OTHER_OPTIONS,
};

/* What this version would write. */
struct stamp stamp_make(uint64_t inputs, bool keep_unproven);
void stamp_write(const struct stamp *stamp, struct buffer *out);
/* False if the file has no stamp. What cannot be understood in one reads as zero. */
bool stamp_read(const struct elf_file *file, struct stamp *out);

enum stamp_verdict stamp_compare(const struct stamp *found, const struct stamp *wanted);
