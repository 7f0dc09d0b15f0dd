/* The layouts are those of AsyncHelpers.CoreCLR.cs, which NativeAOT shares. */
#include "inspect/heap/continuations.h"

#include "inspect/facts.h"

static const struct member *required_field(struct target *target, const struct layout *layout,
                                           enum clr_fact field, uint64_t *offset)
{
    const struct member *member = fact_try_member(target, layout, field, offset);
    if (!member)
        facts_note_missing(target, layout ? field : clr_facts[field].owner);
    return member;
}

void continuations_init(struct continuations *continuations, struct target *target)
{
    struct continuations found = {target};
    *continuations = found;
    const struct layout *layout = fact_type(target, CLR_CONTINUATION);
    const struct member *pointer =
        required_field(target, layout, CLR_CONTINUATION_INFO, &found.info_offset);
    const struct layout *info =
        layouts_target(target->layouts, layouts_of_member(target->layouts, pointer));
    if (pointer && required_field(target, info, CLR_RESUME_INFO_SITE, &found.site_offset) &&
        required_field(target, layout, CLR_CONTINUATION_CALLER, &found.caller_offset))
        *continuations = found;
}

uint64_t continuations_site(const struct continuations *continuations, uint64_t resume_info)
{
    return resume_info
               ? target_uint(continuations->target, resume_info + continuations->site_offset, 8)
               : 0;
}

bool continuations_is_helper(const struct named_frame *frame)
{
    return frame->is_plumbing || fact_starts_name(CLR_ASYNC_HELPER, frame->name);
}

static void add_frames_at(struct target *target, uint64_t site, named_frame_list *out)
{
    size_t kept = out->count;
    stack_add_frames(target, site, site, out);
    for (size_t i = kept; i < out->count; i++)
        if (!continuations_is_helper(&out->items[i]))
            out->items[kept++] = out->items[i];
    out->count = kept;
}

/* Damage can close the list. Brent's method notices: it keeps the link at each power of two. */
void continuations_add_frames(const struct continuations *continuations, uint64_t first,
                              named_frame_list *out)
{
    struct target *target = continuations->target;
    uint64_t at = continuations->info_offset ? first : 0, kept = 0;
    for (size_t count = 1; at && at != kept && count <= FRAME_COUNT_LIMIT; count++) {
        uint64_t info = target_uint(target, at + continuations->info_offset, 8);
        uint64_t site = continuations_site(continuations, info);
        if (site)
            add_frames_at(target, site, out);
        if ((count & (count - 1)) == 0)
            kept = at;
        at = target_uint(target, at + continuations->caller_offset, 8);
    }
}
