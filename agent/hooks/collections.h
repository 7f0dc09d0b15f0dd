/* collections.h: events of the garbage collector. */
#pragma once

#include "agent/subscriber.h"

void collection_report(struct collection_step step);

/* Before each suspension: tells the collector whether to report. The runtime's own EventPipe does
 * that itself, so the agent that feeds it has no such function. */
void collector_prepare(void) __attribute__((weak));
