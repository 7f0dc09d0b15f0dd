#include "base/vec.h"
#include "profile/call_tree.h"
#include "profile/formats.h"

struct line {
    uint32_t call;
    double value;
};

/* A semicolon would split the frame. */
static void write_frame_text(struct sink *out, const char *text)
{
    for (;;) {
        size_t length = strcspn(text, ";");
        sink_add(out, text, length);
        if (!text[length])
            return;
        sink_text(out, ",");
        text += length + 1;
    }
}

static int compare_functions(const struct profile *profile, uint32_t left, uint32_t right)
{
    const struct function *a = rowset_row(&profile->functions, left);
    const struct function *b = rowset_row(&profile->functions, right);
    int modules =
        strcmp(profile_text(profile, a->key.module), profile_text(profile, b->key.module));
    int names = strcmp(profile_text(profile, a->key.name), profile_text(profile, b->key.name));
    return (profile->shows_modules && modules) || !names ? modules : names;
}

static int compare_lines(const void *left, const void *right, void *context)
{
    const struct call_tree *tree = context;
    uint32_t a[STACK_DEPTH_LIMIT], b[STACK_DEPTH_LIMIT];
    size_t a_count = call_tree_path(tree, ((const struct line *)left)->call, a);
    size_t b_count = call_tree_path(tree, ((const struct line *)right)->call, b);
    for (size_t i = 0; i < a_count && i < b_count; i++)
        if (a[i] != b[i])
            return compare_functions(tree->profile, a[i], b[i]);
    return ORDER(a_count, b_count);
}

void folded_write(const struct format_request *request, struct sink *out)
{
    const struct profile *profile = request->profile;
    struct call_tree tree;
    struct rowset sums = {0};
    call_tree_init(&tree, profile);
    rowset_each (const struct total, total, &profile->totals) {
        if (!view_includes(view_first(request->views), total))
            continue;
        uint32_t call = call_tree_add(&tree, total->key.stack);
        struct line *sum = rowset_need_row(&sums, &call, sizeof call, sizeof *sum);
        sum->value += total->amount.value;
    }

    VEC(struct line) lines = {0};
    rowset_each (const struct line, sum, &sums)
        if (sum->call && value_rounded(sum->value))
            vec_push(&lines, *sum);
    if (lines.count)
        qsort_r(lines.items, lines.count, sizeof *lines.items, compare_lines, &tree);
    vec_each (line, &lines) {
        uint32_t path[STACK_DEPTH_LIMIT];
        for (size_t i = 0, count = call_tree_path(&tree, line->call, path); i < count; i++) {
            profile_write_function(profile, rowset_row(&profile->functions, path[i]),
                                   write_frame_text, out);
            sink_text(out, i + 1 < count ? ";" : " ");
        }
        sink_decimal(out, value_rounded(line->value));
        sink_text(out, "\n");
    }
    vec_deinit(&lines);
    rowset_deinit(&sums);
    call_tree_deinit(&tree);
}
