/* report.h: the largest parts of a named profile and the summary of its recording, as text or JSON.
 */
#pragma once

#include "profile/summary.h"

struct report_request {
    const struct profile *profile;
    const struct profile_summary *summary;
    const char *source_name;
    unsigned views;    /* may be empty */
    size_t top;        /* rows in each list */
    bool lists_events; /* in the text; the JSON always does */
};

void report_write_text(const struct report_request *request, struct sink *out);
void report_write_json(const struct report_request *request, struct sink *out);
/* Writes the `limit` most frequent types of event, with their counts, as lines of text. */
void report_write_events(const struct profile_summary *summary, size_t limit, struct sink *out);
