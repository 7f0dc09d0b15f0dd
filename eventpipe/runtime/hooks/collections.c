/* Collections, and the suspensions around them. With the runtime's EventPipe no outlet wants these:
 * it reports them itself. */
#include <errno.h>

#include "eventpipe/runtime/dispatch.h"
#include "eventpipe/runtime/hooks/collections.h"
#include "eventpipe/runtime/managed.h"
#include "eventpipe/runtime/seam.h"
#include "eventpipe/runtime/threads.h"

#define SUSPEND "_ZN15GCToEEInterface9SuspendEEE14SUSPEND_REASON"
#define RESTART "_ZN15GCToEEInterface9RestartEEEb"

uint32_t collection_count(int32_t generation, bool is_special)
    FROM_RUNTIME("RhGetGcCollectionCount");
NEEDS("GC pauses", WRAPPED(SUSPEND) " " WRAPPED(RESTART));

void collection_report(struct event event)
{
    if (!dispatch_wants(WANT_GC))
        return;
    int saved_errno = errno;
    event.kind = EVENT_GC;
    event.is_known_to_runtime = true;
    dispatch_from_hook(thread_current(), WANT_GC, &event);
    errno = saved_errno;
}

WRAPPER(SUSPEND, void, suspend, uint32_t reason)
{
    uint32_t count = dispatch_wants(WANT_GC) && collection_count ? collection_count(0, false) : 0;
    collection_report((struct event){.gc = {RUNTIME_SUSPEND_BEGIN, count, .reason = reason}});
    if (collector_prepare)
        collector_prepare();
    managed_suspension_begins();
    real_suspend(reason);
    collection_report((struct event){.gc = {RUNTIME_SUSPEND_END}});
}

WRAPPER(RESTART, void, restart, bool is_finished)
{
    collection_report((struct event){.gc = {RUNTIME_RESTART_BEGIN}});
    managed_suspension_ends();
    real_restart(is_finished);
    collection_report((struct event){.gc = {RUNTIME_RESTART_END}});
}
