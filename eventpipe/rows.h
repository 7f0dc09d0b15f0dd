/* rows.h: reads the rows of an event block, or of a metadata block of version 4. */
#pragma once

#include "eventpipe/format/layout.h"

struct row_reader {
    struct cursor cursor; /* failed if the block is damaged */
    unsigned version;
    bool is_compressed;
    struct row row;
};

void row_reader_init(struct row_reader *reader, unsigned version, struct bytes block);
/* Reads the next row into `reader->row`. False at the end of the block, or if it is damaged. */
bool row_read(struct row_reader *reader);
