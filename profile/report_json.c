#include "base/json_text.h"
#include "profile/estimate.h"
#include "profile/ranking.h"
#include "profile/report.h"

static json_t *number(uint64_t value)
{
    return json_integer((json_int_t)(value & INT64_MAX));
}

static json_t *rounded(double value)
{
    return number(value_rounded(value));
}

static json_t *text_or_null(const char *text)
{
    return *text ? json_printable(text) : json_null();
}

static json_t *frame(const struct profile *profile, const struct profile_location *location)
{
    const struct function *function = rowset_row(&profile->functions, location->function);
    return json_pack("{so so so so}", "name",
                     text_or_null(profile_text(profile, function->key.name)), "module",
                     text_or_null(profile_text(profile, function->key.module)), "file",
                     text_or_null(profile_text(profile, location->file)), "line",
                     location->line ? number(location->line) : json_null());
}

static json_t *amount(const struct report_request *r, enum view view,
                      const struct profile_amount *sum)
{
    json_t *object =
        json_pack("{so so}", "value", rounded(sum->value), "samples", number(sum->samples));
    if (view == VIEW_ALLOCATION && r->summary->allocations == ALLOCATIONS_RANDOM) {
        struct interval bounds = estimate_interval(sum);
        json_object_update_new(
            object, json_pack("{so so}", "low", number(bounds.low), "high", number(bounds.high)));
    }
    if (view == VIEW_ALLOCATION && r->summary->allocations != ALLOCATIONS_TICKS)
        json_object_set_new(object, "objects", rounded(sum->objects));
    return object;
}

static json_t *stack_row(const struct report_request *r, enum view view,
                         const struct ranked *ranked)
{
    uint32_t frames[STACK_DEPTH_LIMIT];
    json_t *row = amount(r, view, &ranked->self), *list = json_array();
    for (size_t i = 0, count = profile_frames(r->profile, ranked->stack, frames); i < count; i++) {
        const struct profile_location *location = profile_location(r->profile, frames[i]);
        json_t *item = frame(r->profile, location);
        if (location->inlined_into || location->is_tail_call)
            json_object_set_new(item, location->inlined_into ? "inlined" : "tailCall", json_true());
        if (i == 0 && view != VIEW_CONTENTION)
            json_object_set(row, "type", json_object_get(item, "name"));
        else
            json_array_append(list, item);
        json_decref(item);
    }
    json_object_set_new(row, "frames", list);
    return row;
}

static json_t *method_row(const struct report_request *r, const struct ranked *ranked)
{
    json_t *row = frame(r->profile, ranked->location);
    json_object_set_new(row, "self", rounded(ranked->self.value));
    json_object_set_new(row, "total", rounded(ranked->total.value));
    return row;
}

static json_t *type_row(const struct report_request *r, enum view view, const struct ranked *ranked)
{
    const struct function *type = rowset_row(&r->profile->functions, ranked->location->function);
    json_t *row = amount(r, view, &ranked->self);
    json_object_set_new(row, "type", text_or_null(profile_text(r->profile, type->key.name)));
    return row;
}

static void add_ranking(json_t *object, const struct report_request *r, enum view view,
                        enum rank_by by)
{
    static const char *const keys[] = {[RANK_BY_SELF] = "bySelf",
                                       [RANK_BY_TOTAL] = "byTotal",
                                       [RANK_BY_TYPE] = "byType",
                                       [RANK_BY_STACK] = "byStack"};
    struct ranking ranking;
    ranking_init(&ranking, r->profile, view, by, r->top);
    json_t *rows = json_array();
    vec_each (ranked, &ranking.rows)
        json_array_append_new(rows, by == RANK_BY_STACK  ? stack_row(r, view, ranked)
                                    : by == RANK_BY_TYPE ? type_row(r, view, ranked)
                                                         : method_row(r, ranked));
    json_object_update_new(object, amount(r, view, &ranking.all));
    json_object_set_new(object, keys[by], rows);
    ranking_deinit(&ranking);
}

static json_t *profiles(const struct report_request *r, unsigned views)
{
    json_t *all = json_object();
    for (enum view view = 0; view < VIEW_COUNT; view++) {
        if (!(views & VIEW_BIT(view)))
            continue;
        json_t *object =
            json_pack("{ss ss?}", "unit", view_infos[view].unit, "bias", r->summary->biases[view]);
        bool is_time = VIEW_BIT(view) & TIME_VIEWS;
        if (view != VIEW_CONTENTION)
            add_ranking(object, r, view, is_time ? RANK_BY_SELF : RANK_BY_TYPE);
        add_ranking(object, r, view, is_time ? RANK_BY_TOTAL : RANK_BY_STACK);
        json_object_set_new(all, view_infos[view].name, object);
    }
    return all;
}

static json_t *events(const struct profile_summary *summary)
{
    json_t *list = json_array();
    vec_each (type, &summary->events)
        json_array_append_new(list,
                              json_pack("{so so so so}", "provider", text_or_null(type->provider),
                                        "id", number(type->id), "name", text_or_null(type->name),
                                        "count", number(type->count)));
    return list;
}

static json_t *gc(const struct gc_summary *summary)
{
    return json_pack("{so so so s[ooo]}", "pauses", number(summary->pauses), "pausedNs",
                     number((uint64_t)summary->paused), "longestPauseNs",
                     number((uint64_t)summary->longest_pause), "collections",
                     number(summary->collections[0]), number(summary->collections[1]),
                     number(summary->collections[2]));
}

static int add_to_sink(const char *text, size_t size, void *sink)
{
    sink_add(sink, text, size);
    return 0;
}

void report_write_json(const struct report_request *request, struct sink *out)
{
    const struct profile_summary *summary = request->summary;
    json_t *root = json_pack(
        "{si so so so sb so so so}", "schema", 1, "processId", number(summary->process_id),
        "durationNs", number((uint64_t)request->profile->duration), "lost", number(summary->lost),
        "cutOff", summary->is_cut_off, "profiles", profiles(request, request->views), "gc",
        gc(&summary->gc), "events", events(summary));
    if (json_dump_callback(root, add_to_sink, out, JSON_INDENT(2)) != 0)
        memory_exhausted();
    sink_text(out, "\n");
    json_decref(root);
}
