#include <inttypes.h>

#include "cli/terminal.h"
#include "cli/trace/report.h"
#include "profile/estimate.h"
#include "profile/ranking.h"

enum { SHOWN_FRAME_LIMIT = 6 };

struct printer {
    const struct reading *reading;
    const struct profile *profile;
    FILE *out;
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
    if (!decoder_allocations_are_random(&p->reading->decoder))
        return "-";
    struct interval bounds = estimate_interval(amount);
    return arena_printf(&p->arena, "%s to %s", size(p, (double)bounds.low),
                        size(p, (double)bounds.high));
}

static double percent(double part, const struct ranking *of)
{
    return of->all.value > 0 ? 100 * part / of->all.value : 0;
}

static const char *frame(struct printer *p, const struct profile_location *location)
{
    const struct profile *profile = p->profile;
    struct sink text = {0};
    profile_write_function(profile, rowset_row(&profile->functions, location->function), sink_text,
                           &text);
    if (location->line) {
        sink_text(&text, "  ");
        sink_text(&text, profile_text(profile, location->file));
        sink_printf(&text, ":%" PRIu32, location->line);
    }
    const char *kept = arena_printf(&p->arena, "%.*s", (int)text.size, text.data);
    sink_deinit(&text);
    return kept;
}

static void print_methods(struct printer *p, const struct ranking *ranking, const char *order)
{
    fprintf(p->out, "\n  %16s  %16s  method, by %s time\n", "self", "total", order);
    vec_each (row, &ranking->rows)
        fprintf(p->out, "  %9s %5.1f%%  %9s %5.1f%%  %s\n", duration(p, row->self.value),
                percent(row->self.value, ranking), duration(p, row->total.value),
                percent(row->total.value, ranking), frame(p, row->location));
}

static void print_bias(struct printer *p, enum view view)
{
    const char *bias = reading_bias(p->reading, view);
    if (bias)
        fprintf(p->out, "  Biased: %s.\n", bias);
}

static void print_time(struct printer *p, enum view view)
{
    struct ranking by_self, by_total;
    ranking_init(&by_self, p->profile, view, RANK_BY_SELF, p->reading->options->top);
    ranking_init(&by_total, p->profile, view, RANK_BY_TOTAL, p->reading->options->top);
    fprintf(p->out, "\n%s: %s in %" PRIu64 " samples%s\n", view_infos[view].title,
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
        fprintf(p->out, "%*s  %s%s\n", width, i ? "" : first_columns, i ? "  " : "",
                frame(p, profile_location(p->profile, frames[i])));
    if (count > SHOWN_FRAME_LIMIT)
        fprintf(p->out, "%*s    and %zu more\n", width, "", count - SHOWN_FRAME_LIMIT);
}

static void print_heading(struct printer *p, enum view view, const struct profile_amount *all)
{
    fprintf(p->out, "\n%s: ", view_infos[view].title);
    if (view == VIEW_EXCEPTION)
        fprintf(p->out, "%" PRIu64 " thrown\n", all->samples);
    else if (view == VIEW_CONTENTION)
        fprintf(p->out, "%s in %" PRIu64 " waits\n", duration(p, all->value), all->samples);
    else if (p->reading->decoder.allocations_are_ticks)
        fprintf(p->out, "%s, shared out by %" PRIu64 " ticks, which are not random samples\n",
                size(p, all->value), all->samples);
    else if (!decoder_allocations_are_random(&p->reading->decoder))
        fprintf(p->out, "about %s from %" PRIu64 " samples, with no intervals\n",
                size(p, all->value), all->samples);
    else
        fprintf(p->out, "about %s (%s) from %" PRIu64 " samples\n", size(p, all->value),
                interval(p, all), all->samples);
}

static void print_events(struct printer *p, enum view view)
{
    struct ranking by_type = {0}, by_stack;
    ranking_init(&by_stack, p->profile, view, RANK_BY_STACK, p->reading->options->top);
    print_heading(p, view, &by_stack.all);
    print_bias(p, view);
    if (view != VIEW_CONTENTION) {
        ranking_init(&by_type, p->profile, view, RANK_BY_TYPE, p->reading->options->top);
        fprintf(p->out, "\n%s  type\n", columns(p, view, NULL));
        vec_each (row, &by_type.rows)
            fprintf(p->out, "%s  %s\n", columns(p, view, &row->self), frame(p, row->location));
    }
    bool has_stacks = view == VIEW_CONTENTION;
    vec_each (row, &by_stack.rows)
        has_stacks |=
            ((const struct stack_node *)rowset_row(&p->profile->stacks, row->stack))->depth > 1;
    if (has_stacks) {
        fprintf(p->out, "\n%s  stack\n", columns(p, view, NULL));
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
    fprintf(p->out, "\nGC: %" PRIu64 " pauses took %s, %.1f%% of the time; the longest %s\n",
            gc->pauses, duration(p, (double)gc->paused),
            100 * (double)gc->paused / (double)(p->profile->duration + 1),
            duration(p, (double)gc->longest_pause));
    fprintf(p->out,
            "  collections: %" PRIu64 " of gen 0, %" PRIu64 " of gen 1, %" PRIu64 " of gen 2\n",
            gc->collections[0], gc->collections[1], gc->collections[2]);
}

static int compare_counts(const void *left, const void *right)
{
    const struct event_type *a = left, *b = right;
    int by_provider = strcmp(a->provider, b->provider);
    return a->count != b->count ? ORDER(b->count, a->count)
           : by_provider        ? by_provider
                                : ORDER(a->id, b->id);
}

void report_print_events(const struct nettrace *trace, size_t limit, FILE *stream)
{
    VEC(struct event_type) types = {0};
    vec_each (type, &trace->types)
        if ((*type)->count)
            vec_push(&types, **type);
    vec_sort(&types, compare_counts);
    fputs(types.count ? "It holds these events:\n" : "It holds no events.\n", stream);
    for (size_t i = 0; i < types.count && i < limit; i++) {
        const char *name = event_type_name(&types.items[i]);
        terminal_line(stream, "  %9" PRIu64 "  %s, id %" PRIu32 "%s%s", types.items[i].count,
                      types.items[i].provider, types.items[i].id, *name ? ", " : "", name);
    }
    if (types.count > limit)
        fprintf(stream, "  and %zu more types; `aotsym trace report --events` lists all\n",
                types.count - limit);
    vec_deinit(&types);
}

void report_write_text(struct reading *reading, unsigned views)
{
    char *text;
    size_t text_size;
    struct printer p = {reading, &reading->profile, open_memstream(&text, &text_size)};
    if (!p.out)
        memory_exhausted();
    uint64_t event_count = 0;
    vec_each (type, &reading->trace.types)
        event_count += (*type)->count;
    terminal_line(
        p.out, "%s: %s of process %" PRIu32 ", %" PRIu64 " events, %" PRIu64 " lost%s",
        reading->name, duration(&p, (double)p.profile->duration), reading->trace.header.process_id,
        event_count, reading_lost(reading),
        decoder_is_cut_off(&reading->decoder) ? "; cut off, so its last events are missing" : "");
    for (enum view view = 0; view < VIEW_COUNT; view++)
        if (views & VIEW_BIT(view))
            (VIEW_BIT(view) & TIME_VIEWS ? print_time : print_events)(&p, view);
    print_gc(&p, &reading->decoder.gc);
    if (reading->options->lists_events) {
        fputc('\n', p.out);
        report_print_events(&reading->trace, SIZE_MAX, p.out);
    }
    if (fclose(p.out) != 0)
        memory_exhausted();
    sink_add(&reading->output.sink, text, text_size);
    free(text);
    arena_deinit(&p.arena);
}
