/* request.h: what a client asks to have in its trace. A zeroed request asks for nothing. */
#pragma once

#include "agent/records.h"

struct request {
    uint32_t records;  /* a bit for each optional kind */
    bool omits_stacks; /* from events other than samples */
    bool samples_cpu, omits_wall;
    uint64_t interval_ns; /* zero for the default */
};

static inline bool request_has(const struct request *request, enum record_kind kind)
{
    return request->records >> kind & 1;
}

/* The bits, for `records`, of the kinds that one provider's settings turn on. */
uint32_t request_records_of(const char *provider, uint64_t keywords, uint32_t level);
/* Takes the sample provider's arguments, as `key=value;key=value` or with zeros between. What it
 * does not understand it skips, as the runtime does. */
void request_read_arguments(struct request *request, struct bytes arguments);
/* The interval of samples: the request's, or else that of the environment, or else the default. */
uint64_t request_interval(const struct request *request);
