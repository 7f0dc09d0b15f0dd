/* getopt_long will not do here: its state belongs to the debugger that loads this. */
#include "inspect/heap/request.h"

#include <stdint.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"

enum { DEFAULT_ROWS = 30, DEFAULT_GROUPS = 10 };

enum option { TYPE, WHY, ASYNC, DIFF, SAVE, GCDUMP, COUNTS, TOP, OPTION_COUNT };

static const struct {
    const char *name;
    const char *value; /* what it takes, or NULL */
    enum heap_view view;
    bool needs_references;
} options[OPTION_COUNT] = {
    [TYPE] = {"--type", "a type's name", VIEW_INSTANCES, true},
    [WHY] = {"--why", "an address or a type's name", VIEW_WHY, true},
    [ASYNC] = {"--async", NULL, VIEW_ASYNC},
    [DIFF] = {"--diff", "a file", VIEW_DIFF},
    [SAVE] = {"--save", "a file"},
    [GCDUMP] = {"--gcdump", "a file", .needs_references = true},
    [COUNTS] = {"--counts"},
    [TOP] = {"--top", "a number above zero, or 'all'"},
};

/* `*rest` is what follows the name in the word: nothing, or "=VALUE". */
static enum option find_option(const char *word, const char **rest)
{
    enum option option = 0;
    for (; option < OPTION_COUNT; option++) {
        *rest = text_after(word, options[option].name);
        if (*rest && (!**rest || **rest == '='))
            break;
    }
    return option;
}

static bool lacks_value(enum option option, struct error *err)
{
    return fail(err, ERR_MALFORMED, "%s needs %s", options[option].name, options[option].value);
}

static bool read_top(const char *text, size_t *out)
{
    bool is_number = text[strspn(text, "0123456789")] == 0;
    *out = text_equal(text, "all") ? SIZE_MAX : is_number ? strtoull(text, NULL, 10) : 0;
    return *out != 0;
}

static bool exclude(enum option a, enum option b, struct error *err)
{
    return fail(err, ERR_MALFORMED, "%s and %s do not go together", options[a].name,
                options[b].name);
}

static bool combine(const char *const given[OPTION_COUNT], struct heap_request *out,
                    struct error *err)
{
    *out = (struct heap_request){
        .save = given[SAVE], .gcdump = given[GCDUMP], .counts_only = given[COUNTS] != NULL};
    enum option chosen = OPTION_COUNT;
    for (enum option option = 0; option < OPTION_COUNT; option++) {
        if (!given[option])
            continue;
        if (out->counts_only && options[option].needs_references)
            return exclude(option, COUNTS, err);
        if (options[option].view == VIEW_TYPES)
            continue;
        if (chosen != OPTION_COUNT)
            return exclude(chosen, option, err);
        chosen = option;
        out->view = options[option].view;
        out->subject = given[option];
    }
    out->top = out->view == VIEW_WHY || out->view == VIEW_ASYNC ? DEFAULT_GROUPS : DEFAULT_ROWS;
    return !given[TOP] || read_top(given[TOP], &out->top) || lacks_value(TOP, err);
}

bool heap_request_parse(const char *const *words, size_t count, const char **others,
                        size_t *other_count, struct heap_request *out, struct error *err)
{
    const char *given[OPTION_COUNT] = {0};
    bool has_ended = false;
    for (size_t i = 0; i < count; i++) {
        const char *rest = "";
        has_ended |= text_equal(words[i], "--");
        enum option option = has_ended ? OPTION_COUNT : find_option(words[i], &rest);
        if (option == OPTION_COUNT && !others)
            return fail(err, ERR_MALFORMED, "'%s' is not an option; --help lists them", words[i]);
        if (option == OPTION_COUNT) {
            others[(*other_count)++] = words[i];
            continue;
        }
        if (given[option])
            return fail(err, ERR_MALFORMED, "%s is given twice", options[option].name);
        if (!options[option].value && *rest)
            return fail(err, ERR_MALFORMED, "%s takes no value", options[option].name);

        bool takes_next =
            options[option].value && !*rest && i + 1 < count && !text_after(words[i + 1], "--");
        given[option] = takes_next ? words[++i] : *rest ? rest + 1 : "";
        if (options[option].value && !*given[option])
            return lacks_value(option, err);
    }
    return combine(given, out, err);
}
