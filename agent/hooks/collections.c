/* Collections, and the suspensions around them. With the runtime's EventPipe no subscriber wants
 * these: it reports them itself. */
#include "agent/hooks/collections.h"
#include "agent/dispatch.h"
#include "agent/hook_point.h"
#include "agent/managed.h"
#include "agent/threads.h"

uint32_t collection_count(int32_t generation, bool is_special)
    FROM_RUNTIME(CLR_LINK_COLLECTION_COUNT);
NEEDS("GC pauses", WRAPPED(CLR_LINK_SUSPEND) " " WRAPPED(CLR_LINK_RESTART));

static void report(void *step)
{
    struct event event = {EVENT_GC, .is_known_to_runtime = true,
                          .gc = *(const struct collection_step *)step};
    dispatch_from_hook(thread_current(), WANT_GC, &event);
}

void collection_report(struct collection_step step)
{
    if (dispatch_wants(WANT_GC))
        thread_run_hook(report, &step);
}

WRAPPER(CLR_LINK_SUSPEND, void, suspend, uint32_t reason)
{
    uint32_t count = dispatch_wants(WANT_GC) && collection_count ? collection_count(0, false) : 0;
    collection_report((struct collection_step){RUNTIME_SUSPEND_BEGIN, count, .reason = reason});
    if (collector_prepare)
        collector_prepare();
    managed_suspension_begins();
    real_suspend(reason);
    collection_report((struct collection_step){RUNTIME_SUSPEND_END});
}

WRAPPER(CLR_LINK_RESTART, void, restart, bool is_finished)
{
    collection_report((struct collection_step){RUNTIME_RESTART_BEGIN});
    managed_suspension_ends();
    real_restart(is_finished);
    collection_report((struct collection_step){RUNTIME_RESTART_END});
}
