#include <inttypes.h>

#include "base/arena.h"
#include "base/printable.h"
#include "profile/estimate.h"
#include "profile/ranking.h"
#include "profile/report.h"

enum { SHOWN_FRAME_LIMIT = 6 };

struct printer {
    const struct report_request *request;
    const struct profile *profile;
    struct buffer *out;
    struct arena arena; /* for the pieces of lines */
};

static const char *scaled(struct printer *p, double value, double step, const char *const *units)
{
    const char *const *unit = units;
    for (; value >= step && unit[1]; unit++)
        value /= step;
    int decimals = unit == units || value >= 100 ? 0 : value >= 10 ? 1 : 2;
    return arena_printf(&p->arena, "%.*f %s", decimals, value, *unit);
}

static const char *duration(struct printer *p, double nanoseconds)
{
    return scaled(p, nanoseconds, 1000, (const char *[]){"ns", "us", "ms", "s", NULL});
}

static const char *size(struct printer *p, double bytes)
{
    return scaled(p, bytes, 1024, (const char *[]){"B", "KiB", "MiB", "GiB", "TiB", NULL});
}

static const char *interval(struct printer *p, const struct profile_amount *amount)
{
    if (p->request->summary->allocations != ALLOCATIONS_RANDOM)
        return "-";
    struct interval bounds = estimate_interval(amount);
    return arena_printf(&p->arena, "%s to %s", size(p, (double)bounds.low),
                        size(p, (double)bounds.high));
}

static double percent(double part, const struct ranking *of)
{
    return of->all.value > 0 ? 100 * part / of->all.value : 0;
}

static const char *marked_frame(struct printer *p, const struct profile_location *location,
                                const char *mark)
{
    const struct profile *profile = p->profile;
    struct sink text = {0};
    profile_write_function(profile, rowset_row(&profile->functions, location->function), sink_text,
                           &text);
    sink_text(&text, mark);
    if (location->line) {
        sink_text(&text, "  ");
        sink_text(&text, profile_text(profile, location->file));
        sink_printf(&text, ":%" PRIu32, location->line);
    }
    const char *kept = arena_printf(&p->arena, "%.*s", (int)text.size, text.data);
    sink_deinit(&text);
    return kept;
}

/* A method's row adds up all its frames, inlined or not. */
static const char *frame(struct printer *p, const struct profile_location *location)
{
    return marked_frame(p, location, "");
}

static const char *stack_frame(struct printer *p, const struct profile_location *location)
{
    if (location->inlined_into)
        return marked_frame(p, location, " [inlined]");
    return marked_frame(p, location, location->is_tail_call ? " [tail call]" : "");
}

static void print_methods(struct printer *p, const struct ranking *ranking, const char *order)
{
    buffer_printf(p->out, "\n  %16s  %16s  method, by %s time\n", "self", "total", order);
    vec_each (row, &ranking->rows)
        buffer_printf(p->out, "  %9s %5.1f%%  %9s %5.1f%%  %s\n", duration(p, row->self.value),
                      percent(row->self.value, ranking), duration(p, row->total.value),
                      percent(row->total.value, ranking), frame(p, row->location));
}

static void print_bias(struct printer *p, enum view view)
{
    const char *bias = p->request->summary->biases[view];
    if (bias)
        buffer_printf(p->out, "  Biased: %s.\n", bias);
}

static void print_time(struct printer *p, enum view view)
{
    struct ranking by_self, by_total;
    ranking_init(&by_self, p->profile, view, RANK_BY_SELF, p->request->top);
    ranking_init(&by_total, p->profile, view, RANK_BY_TOTAL, p->request->top);
    buffer_printf(p->out, "\n%s: %s in %" PRIu64 " samples%s\n", view_infos[view].title,
                  duration(p, by_self.all.value), by_self.all.samples,
                  view == VIEW_CPU && p->profile->kinds_seen[KIND_RUNNING]
                      ? ", judged by the wall-clock samples that found a thread running"
                      : "");
    print_bias(p, view);
    print_methods(p, &by_self, "self");
    print_methods(p, &by_total, "total");
    ranking_deinit(&by_self);
    ranking_deinit(&by_total);
}

/* The columns before a type or a stack, or without `amount` their heading. */
static const char *columns(struct printer *p, enum view view, const struct profile_amount *amount)
{
    const char *count = amount ? arena_printf(&p->arena, "%" PRIu64, amount->samples) : "count";
    if (view == VIEW_EXCEPTION)
        return arena_printf(&p->arena, "  %9s", count);
    if (view == VIEW_CONTENTION)
        return arena_printf(&p->arena, "  %9s  %9s", amount ? duration(p, amount->value) : "waited",
                            count);
    const char *objects = !amount           ? "objects"
                          : amount->objects ? arena_printf(&p->arena, "%.0f", amount->objects)
                                            : "-";
    return arena_printf(
        &p->arena, "  %9s  %20s  %11s  %8s", amount ? size(p, amount->value) : "bytes",
        amount ? interval(p, amount) : "95% interval", objects, amount ? count : "samples");
}

static void print_stack(struct printer *p, const char *first_columns, uint32_t stack)
{
    uint32_t frames[STACK_DEPTH_LIMIT];
    size_t count = profile_frames(p->profile, stack, frames);
    int width = (int)strlen(first_columns);
    for (size_t i = 0; i < count && i < SHOWN_FRAME_LIMIT; i++)
        buffer_printf(p->out, "%*s  %s%s\n", width, i ? "" : first_columns, i ? "  " : "",
                      stack_frame(p, profile_location(p->profile, frames[i])));
    if (count > SHOWN_FRAME_LIMIT)
        buffer_printf(p->out, "%*s    and %zu more\n", width, "", count - SHOWN_FRAME_LIMIT);
}

static void print_heading(struct printer *p, enum view view, const struct profile_amount *all)
{
    buffer_printf(p->out, "\n%s: ", view_infos[view].title);
    if (view == VIEW_EXCEPTION)
        buffer_printf(p->out, "%" PRIu64 " thrown\n", all->samples);
    else if (view == VIEW_CONTENTION)
        buffer_printf(p->out, "%s in %" PRIu64 " waits\n", duration(p, all->value), all->samples);
    else if (p->request->summary->allocations == ALLOCATIONS_TICKS)
        buffer_printf(p->out, "%s, shared out by %" PRIu64 " ticks, which are not random samples\n",
                      size(p, all->value), all->samples);
    else if (p->request->summary->allocations != ALLOCATIONS_RANDOM)
        buffer_printf(p->out, "about %s from %" PRIu64 " samples, with no intervals\n",
                      size(p, all->value), all->samples);
    else
        buffer_printf(p->out, "about %s (%s) from %" PRIu64 " samples\n", size(p, all->value),
                      interval(p, all), all->samples);
}

static void print_events(struct printer *p, enum view view)
{
    struct ranking by_type = {0}, by_stack;
    ranking_init(&by_stack, p->profile, view, RANK_BY_STACK, p->request->top);
    print_heading(p, view, &by_stack.all);
    print_bias(p, view);
    if (view != VIEW_CONTENTION) {
        ranking_init(&by_type, p->profile, view, RANK_BY_TYPE, p->request->top);
        buffer_printf(p->out, "\n%s  type\n", columns(p, view, NULL));
        vec_each (row, &by_type.rows)
            buffer_printf(p->out, "%s  %s\n", columns(p, view, &row->self),
                          frame(p, row->location));
    }
    bool has_stacks = view == VIEW_CONTENTION;
    vec_each (row, &by_stack.rows)
        has_stacks |=
            ((const struct stack_node *)rowset_row(&p->profile->stacks, row->stack))->depth > 1;
    if (has_stacks) {
        buffer_printf(p->out, "\n%s  stack\n", columns(p, view, NULL));
        vec_each (row, &by_stack.rows)
            print_stack(p, columns(p, view, &row->self), row->stack);
    }
    ranking_deinit(&by_type);
    ranking_deinit(&by_stack);
}

static void print_gc(struct printer *p, const struct gc_summary *gc)
{
    if (!gc->pauses)
        return;
    buffer_printf(p->out, "\nGC: %" PRIu64 " pauses took %s, %.1f%% of the time; the longest %s\n",
                  gc->pauses, duration(p, (double)gc->paused),
                  100 * (double)gc->paused / (double)(p->profile->duration + 1),
                  duration(p, (double)gc->longest_pause));
    buffer_printf(
        p->out, "  collections: %" PRIu64 " of gen 0, %" PRIu64 " of gen 1, %" PRIu64 " of gen 2\n",
        gc->collections[0], gc->collections[1], gc->collections[2]);
}

static int compare_counts(const void *left, const void *right)
{
    const struct event_tally *a = left, *b = right;
    int by_provider = strcmp(a->provider, b->provider);
    return a->count != b->count ? ORDER(b->count, a->count)
           : by_provider        ? by_provider
                                : ORDER(a->id, b->id);
}

void report_write_events(const struct profile_summary *summary, size_t limit, struct sink *out)
{
    struct buffer text = {0};
    VEC(struct event_tally) types = {0};
    vec_each (type, &summary->events)
        vec_push(&types, *type);
    vec_sort(&types, compare_counts);
    buffer_text(&text, types.count ? "It holds these events:\n" : "It holds no events.\n");
    for (size_t i = 0; i < types.count && i < limit; i++) {
        const struct event_tally *type = &types.items[i];
        buffer_printf(&text, "  %9" PRIu64 "  ", type->count);
        printable_add(&text, type->provider);
        buffer_printf(&text, ", id %" PRIu32 "%s", type->id, *type->name ? ", " : "");
        printable_add(&text, type->name);
        buffer_text(&text, "\n");
    }
    if (types.count > limit)
        buffer_printf(&text, "  and %zu more types; `aotsym trace report --events` lists all\n",
                      types.count - limit);
    sink_add(out, text.data, text.size);
    buffer_deinit(&text);
    vec_deinit(&types);
}

static void print_first_line(struct printer *p)
{
    const struct profile_summary *summary = p->request->summary;
    uint64_t event_count = 0;
    vec_each (type, &summary->events)
        event_count += type->count;
    printable_add(p->out, p->request->source_name);
    buffer_printf(p->out, ": %s of process %" PRIu32 ", %" PRIu64 " events, %" PRIu64 " lost%s\n",
                  duration(p, (double)p->profile->duration), summary->process_id, event_count,
                  summary->lost,
                  summary->is_cut_off ? "; cut off, so its last events are missing" : "");
}

void report_write_text(const struct report_request *request, struct sink *out)
{
    struct buffer text = {0};
    struct printer p = {request, request->profile, &text};
    print_first_line(&p);
    for (enum view view = 0; view < VIEW_COUNT; view++) {
        if (request->views & VIEW_BIT(view) & TIME_VIEWS)
            print_time(&p, view);
        else if (request->views & VIEW_BIT(view))
            print_events(&p, view);
    }
    print_gc(&p, &request->summary->gc);
    sink_add(out, text.data, text.size);
    if (request->lists_events) {
        sink_text(out, "\n");
        report_write_events(request->summary, SIZE_MAX, out);
    }
    buffer_deinit(&text);
    arena_deinit(&p.arena);
}
