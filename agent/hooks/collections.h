/* collections.h: events of the garbage collector. */
#pragma once

#include "agent/subscriber.h"

/* Hands the step to the subscribers that want GC events, if there are any. */
void collection_report(struct collection_step step);

/* Tells the collector, before each suspension, whether to report its start and end. Only
 * standalone/ defines this, since the runtime's own EventPipe does it for itself. */
void collector_prepare(void) __attribute__((weak));
