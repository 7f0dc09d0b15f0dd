/* The start and end of each collection, which the collector reports only when it is asked to. */
#include "agent/dispatch.h"
#include "agent/hook_point.h"
#include "agent/hooks/collections.h"
#include "agent/runtime_version.h"

/* Each is indexed by provider, and the public one is first. */
extern volatile uint32_t enabled_levels[] FROM_RUNTIME(CLR_LINK_GC_EVENT_LEVELS);
extern volatile uint32_t enabled_keywords[] FROM_RUNTIME(CLR_LINK_GC_EVENT_KEYWORDS);
NEEDS("GC events",
      WRAPPED(CLR_LINK_FIRE_GC_START) " " CLR_LINK_GC_EVENT_LEVELS " " CLR_LINK_GC_EVENT_KEYWORDS);
NEEDS("GC events", WRAPPED(CLR_LINK_FIRE_GC_END CLR_OLD_GUIDS("S1_")) "|" WRAPPED(
                       CLR_LINK_FIRE_GC_END CLR_NEW_GUIDS("S1_")));
NEEDS("GC events", SOAKED_RELEASES);

void collector_prepare(void)
{
    if (!enabled_levels || !enabled_keywords || !runtime_may_be_patched())
        return;
    bool is_wanted = dispatch_wants(WANT_GC);
    enabled_levels[0] = is_wanted ? LEVEL_INFORMATIONAL : 0;
    enabled_keywords[0] = is_wanted ? KEYWORD_GC : 0;
}

struct start_info {
    uint32_t count, generation, reason, type;
};

WRAPPER(CLR_LINK_FIRE_GC_START, void, fire_start, const struct start_info *info)
{
    collection_report((struct collection_step){RUNTIME_GC_START, info->count, info->generation,
                                               info->reason, info->type});
}

static uint32_t report_end(uint32_t count, uint32_t generation)
{
    collection_report((struct collection_step){RUNTIME_GC_END, count, generation});
    return 0;
}

WRAPPER(CLR_LINK_FIRE_GC_END CLR_OLD_GUIDS("S1_"), uint32_t, fire_old_end, uint32_t count,
        uint32_t generation)
{
    return report_end(count, generation);
}

WRAPPER(CLR_LINK_FIRE_GC_END CLR_NEW_GUIDS("S1_"), uint32_t, fire_end, uint32_t count,
        uint32_t generation)
{
    return report_end(count, generation);
}
