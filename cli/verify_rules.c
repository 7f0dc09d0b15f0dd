#include "cli/verify_rules.h"

#include <stdio.h>

#include "base/paragraph.h"

static const struct {
    const char *title, *scope;
} groups[GROUP_COUNT] = {
    [GROUP_FORM] = {"Well formed", "These apply to any program."},
    [GROUP_CONSISTENCY] = {"Consistent", "These apply to any program."},
    [GROUP_MANAGED] = {"Managed code", "These apply to what the NativeAOT compiler made."},
    [GROUP_DEEP] = {"True to the machine code", "These are checked only with `--deep`."},
};

static const char *const remedies[] = {
    [REMEDY_NONE] = "`aotsym fix` does not repair it.",
    [REMEDY_PARTIAL] = "`aotsym fix` repairs it where it can.",
    [REMEDY_FIX_WITH_INPUTS] = "`aotsym fix` repairs it, given the build's inputs.",
    [REMEDY_FIX] = "`aotsym fix` repairs it.",
};

const char *verify_remedy_sentence(const struct rule *rule)
{
    return remedies[rule->remedy];
}

/* Prints the buffer as a paragraph, and empties it. */
static void print_wrapped(struct buffer *text)
{
    struct buffer lines = {0};
    paragraph_add(&lines, buffer_cstring(text), 0, PARAGRAPH_PAGE_WIDTH);
    fputs(buffer_cstring(&lines), stdout);
    buffer_deinit(&lines);
    buffer_deinit(text);
}

static void print_description(const struct rule *rule)
{
    struct buffer text = {0};
    buffer_text(&text, rule->demand);
    print_wrapped(&text);
    putchar('\n');
    buffer_printf(&text, "Severity: %s. Symptom: %s. %s", severity_name(rule->severity),
                  rule->symptom, remedies[rule->remedy]);
    print_wrapped(&text);
}

void verify_explain_rule(const struct rule *rule)
{
    printf("%s%s\n\n", rule->id, rule->group == GROUP_DEEP ? " (with --deep)" : "");
    print_description(rule);
}

void verify_explain_all(void)
{
    puts("# The rules of `aotsym verify`\n\n"
         "This page is the output of `aotsym verify --explain all`; to change it, edit\n"
         "`verifier/rules.c`. [verify.md](verify.md) describes the command and the severities.");
    for (size_t group = 0; group < GROUP_COUNT; group++) {
        printf("\n## %s\n\n%s\n", groups[group].title, groups[group].scope);
        for (const struct rule *rule = verifier_rules; rule < verifier_rules + RULE_COUNT; rule++) {
            if (rule->group == group) {
                printf("\n### %s\n\n", rule->id);
                print_description(rule);
            }
        }
    }
}
