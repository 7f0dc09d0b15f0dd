/* Puts the profile, as JSON, where flame_graph.html has its mark. */
#include <inttypes.h>

#include "profile/call_tree.h"
#include "profile/formats.h"

#define MARK "PROFILE_JSON"

extern const char flame_graph_page[];
__asm__(".pushsection .rodata\n"
        "flame_graph_page: .incbin \"" FLAME_GRAPH_PAGE "\"\n"
        ".byte 0\n"
        ".popsection");

struct sum {
    struct {
        uint32_t thread, call;
    } key;
    double value;
};

/* The values come in threes: a thread, a call and its own value. */
static void write_view(struct call_tree *tree, enum view view, struct sink *out)
{
    struct rowset sums = {0};
    rowset_each (const struct total, total, &tree->profile->totals) {
        if (!view_includes(view, total))
            continue;
        uint32_t key[] = {total->key.thread, call_tree_add(tree, total->key.stack)};
        struct sum *sum = rowset_need_row(&sums, key, sizeof key, sizeof *sum);
        sum->value += total->amount.value;
    }
    sink_printf(out, "{\"name\":\"%s\",\"title\":\"%s\",\"unit\":\"%s\",\"values\":[",
                view_infos[view].name, view_infos[view].title, view_infos[view].unit);
    rowset_each (const struct sum, sum, &sums)
        sink_printf(out, "%s%" PRIu32 ",%" PRIu32 ",%" PRIu64, sum_row > 1 ? "," : "",
                    sum->key.thread - 1, sum->key.call, value_rounded(sum->value));
    sink_text(out, "]}");
    rowset_deinit(&sums);
}

static const char *style_of(const struct function *function, bool is_code)
{
    if (!is_code)
        return "note";
    if (function->traits.owner == OWNER_USER)
        return "own";
    return function->traits.is_managed ? "managed" : "native";
}

static void write_functions(const struct profile *profile, struct sink *out)
{
    uint32_t written = 0; /* functions are numbered in the order of their first locations */
    rowset_each (const struct profile_location, location, &profile->locations) {
        if (location->function <= written)
            continue;
        const struct function *function = rowset_row(&profile->functions, location->function);
        sink_text(out, written++ ? ",\n[\"" : "\n[\"");
        profile_write_function(profile, function, sink_json_text, out);
        sink_printf(out, "\",\"%s\",", style_of(function, place_is_code(location->place)));
        sink_json_string(out, profile_text(profile, function->file));
        sink_text(out, "]");
    }
}

static void write_data(const struct format_request *request, struct sink *out)
{
    const struct profile *profile = request->profile;
    struct call_tree tree;
    call_tree_init(&tree, profile);
    sink_text(out, "{\"version\":1,\"title\":");
    sink_json_string(out, request->title);
    sink_printf(out, ",\"lost\":%" PRIu64 ",\"first\":\"%s\",\"views\":[", profile->lost,
                view_infos[view_first(request->views)].name);
    for (enum view view = 0; view < VIEW_COUNT; view++) {
        if (request->views & VIEW_BIT(view)) {
            sink_text(out, request->views & (VIEW_BIT(view) - 1) ? "," : "");
            write_view(&tree, view, out);
        }
    }
    sink_text(out, "],\"threads\":[");
    rowset_each (const struct profile_thread, thread, &profile->threads) {
        sink_text(out, thread_row > 1 ? ",\"" : "\"");
        profile_write_thread(profile, thread, sink_json_text, out);
        sink_text(out, "\"");
    }
    sink_text(out, "],\"functions\":[");
    write_functions(profile, out);
    sink_text(out, "],\"calls\":["); /* in twos: the caller, and the function */
    rowset_each (const struct call, call, &tree.calls)
        sink_printf(out, "%s%" PRIu32 ",%" PRIu32, call_row > 1 ? "," : "", call->caller,
                    call->function - 1);
    sink_text(out, "]}");
    call_tree_deinit(&tree);
}

void flame_graph_write(const struct format_request *request, struct sink *out)
{
    const char *mark = strstr(flame_graph_page, MARK);
    sink_add(out, flame_graph_page, (size_t)(mark - flame_graph_page));
    write_data(request, out);
    sink_text(out, mark + strlen(MARK));
}
