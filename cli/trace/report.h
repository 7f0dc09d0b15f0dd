/* report.h: `aotsym trace report`, as text and as JSON. Both write to the reading's output. */
#pragma once

#include <stdio.h>

#include "cli/trace/reading.h"

void report_write_text(struct reading *reading, unsigned views);
void report_write_json(struct reading *reading, unsigned views);
/* The most frequent types of event, with their counts. */
void report_print_events(const struct nettrace *trace, size_t limit, FILE *stream);
