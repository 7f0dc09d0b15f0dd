/* The "sampled" type of https://www.speedscope.app/file-format-schema.json. */
#include "base/vec.h"
#include "profile/call_tree.h"
#include "profile/formats.h"

struct run {
    uint32_t thread; /* zero for all */
    uint32_t order, call;
    double value;
};

struct writer {
    const struct profile *profile;
    struct sink *out;
    struct call_tree tree;
    size_t profile_count, active;
    double active_value; /* of the busiest thread, which opens first */
};

static int compare_runs(const void *left, const void *right)
{
    const struct run *a = left, *b = right;
    return a->thread != b->thread ? ORDER(a->thread, b->thread) : ORDER(a->order, b->order);
}

static void write_frames(const struct profile *profile, struct sink *out)
{
    rowset_each (const struct function, function, &profile->functions) {
        sink_text(out, function_row > 1 ? ",\n{\"name\":\"" : "\n{\"name\":\"");
        profile_write_function(profile, function, sink_json_text, out);
        sink_text(out, "\"");
        if (function->file) {
            sink_text(out, ",\"file\":");
            sink_json_string(out, profile_text(profile, function->file));
        }
        sink_text(out, "}");
    }
}

static void write_profile(struct writer *w, enum view view, const struct run *runs, size_t count)
{
    struct sink *out = w->out;
    sink_printf(out, "%s\n{\"type\":\"sampled\",\"name\":\"%s", w->profile_count++ ? "," : "",
                view_infos[view].title);
    if (runs->thread) {
        sink_text(out, ": ");
        profile_write_thread(w->profile, rowset_row(&w->profile->threads, runs->thread),
                             sink_json_text, out);
    }
    sink_printf(out, "\",\"unit\":\"%s\",\"samples\":[",
                view == VIEW_EXCEPTION ? "none" : view_infos[view].unit);
    for (size_t i = 0; i < count; i++) {
        uint32_t path[STACK_DEPTH_LIMIT];
        sink_text(out, i ? ",[" : "[");
        for (size_t j = 0, depth = call_tree_path(&w->tree, runs[i].call, path); j < depth; j++) {
            sink_add(out, ",", j > 0);
            sink_decimal(out, path[j] - 1);
        }
        sink_text(out, "]");
    }
    sink_text(out, "],\"weights\":[");
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sink_add(out, ",", i > 0);
        sink_decimal(out, value_rounded(runs[i].value));
        sum += (double)value_rounded(runs[i].value);
    }
    sink_text(out, "],\"startValue\":0,\"endValue\":");
    sink_decimal(out, value_rounded(sum));
    sink_text(out, "}");
}

static void choose_active(struct writer *w, const struct run *runs, size_t count,
                          const double *running)
{
    if (count && runs->thread && running[runs->thread] > w->active_value) {
        w->active_value = running[runs->thread];
        w->active = w->profile_count;
    }
}

static void write_view(struct writer *w, enum view view)
{
    VEC(struct run) runs = {0};
    double *running = memory_zeroed((size_t)w->profile->threads.count + 1, sizeof *running);
    rowset_each (const struct total, total, &w->profile->totals) {
        if (!view_includes(view, total) || !value_rounded(total->amount.value))
            continue;
        uint32_t thread = VIEW_BIT(view) & TIME_VIEWS ? total->key.thread : 0;
        vec_push(&runs, (struct run){thread, total_row, call_tree_add(&w->tree, total->key.stack),
                                     total->amount.value});
        running[thread] += view_includes(VIEW_CPU, total) ? total->amount.value : 0;
    }
    vec_sort(&runs, compare_runs);

    for (size_t next = 0; next < runs.count;) {
        struct run *merged = &runs.items[next++];
        size_t count = 1;
        for (; next < runs.count && runs.items[next].thread == merged->thread; next++) {
            if (runs.items[next].call == merged[count - 1].call)
                merged[count - 1].value += runs.items[next].value;
            else
                merged[count++] = runs.items[next];
        }
        choose_active(w, merged, count, running);
        write_profile(w, view, merged, count);
    }
    free(running);
    vec_deinit(&runs);
}

void speedscope_write(const struct format_request *request, struct sink *out)
{
    struct writer w = {request->profile, out};
    call_tree_init(&w.tree, request->profile);
    sink_text(out, "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\","
                   "\"exporter\":\"aotsym@" AOTSYM_VERSION "\",\"name\":");
    sink_json_string(out, request->title);
    sink_text(out, ",\"shared\":{\"frames\":[");
    write_frames(request->profile, out);
    sink_text(out, "]},\"profiles\":[");
    for (enum view view = 0; view < VIEW_COUNT; view++)
        if (request->views & VIEW_BIT(view))
            write_view(&w, view);
    sink_printf(out, "],\"activeProfileIndex\":%zu}\n", w.active);
    call_tree_deinit(&w.tree);
}
