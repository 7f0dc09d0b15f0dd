/* verify_text.c: the report for people. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/printable.h"
#include "cli/terminal.h"
#include "cli/verify_report.h"

enum {
    SCREEN_LINES = 50,
    FRAME_LINES = 9, /* the title, the table's head and total, the record, the verdict and blanks */
    MOST_EXAMPLES = 3,
    MOST_ASSEMBLIES = 8,
    SUBJECT_HEAD = 16,
    SUBJECT_TAIL = 40,
};

static bool is_shown_in_full(const struct verify_report *report, size_t rule)
{
    return verify_rule_counts(report, rule) &&
           (report->examples != EXAMPLES_TO_FIT || verifier_rules[rule].severity != SEVERITY_NOTE);
}

static size_t assemblies_shown(const struct verify_report *report)
{
    size_t count = report->findings->assembly_count;
    if (count == 1) /* it would repeat the total */
        return 0;
    return report->examples != EXAMPLES_TO_FIT || count < MOST_ASSEMBLIES ? count : MOST_ASSEMBLIES;
}

/* Deals the lines that are left on the screen out to the rules, the gravest first. */
static void deal_examples(const struct verify_report *report, size_t shown[RULE_COUNT])
{
    const struct tally *tallies = report->findings->tallies;
    bool must_fit = report->examples == EXAMPLES_TO_FIT;
    size_t used = FRAME_LINES + assemblies_shown(report);
    for (size_t rule = 0; rule < RULE_COUNT; rule++)
        used += tallies[rule].count != 0;
    for (size_t round = 0; round < (must_fit ? MOST_EXAMPLES : report->examples); round++)
        for (int severity = SEVERITY_ERROR; severity >= SEVERITY_NOTE; severity--)
            for (size_t rule = 0; rule < RULE_COUNT; rule++)
                if ((int)verifier_rules[rule].severity == severity &&
                    is_shown_in_full(report, rule) && round < tallies[rule].example_count &&
                    (!must_fit || used++ < SCREEN_LINES))
                    shown[rule]++;
}

static int character_start(const char *text, int at)
{
    while (at && (text[at] & 0xc0) == 0x80)
        at--;
    return at;
}

/* A long name loses its middle, since its end says most. */
static void print_example(const struct verify_report *report, const struct example *example)
{
    const char *subject = example->subject;
    int length = (int)strlen(subject);
    if (report->examples == EXAMPLES_TO_FIT && length > SUBJECT_HEAD + SUBJECT_TAIL + 3)
        printf("          %.*s...%s", character_start(subject, SUBJECT_HEAD), subject,
               subject + character_start(subject, length - SUBJECT_TAIL));
    else
        printf("          %s", subject);
    if (example->vaddr)
        printf(" at %#" PRIx64, example->vaddr);
    printf(": %s\n", example->detail);
}

static void print_rules(const struct verify_report *report)
{
    static const enum style styles[] = {[SEVERITY_NOTE] = STYLE_PLAIN,
                                        [SEVERITY_WARNING] = STYLE_WARNING,
                                        [SEVERITY_ERROR] = STYLE_BAD};
    size_t shown[RULE_COUNT] = {0};
    deal_examples(report, shown);
    for (int severity = SEVERITY_ERROR; severity >= SEVERITY_NOTE; severity--) {
        for (size_t i = 0; i < RULE_COUNT; i++) {
            const struct rule *rule = &verifier_rules[i];
            const struct tally *tally = &report->findings->tallies[i];
            if ((int)rule->severity != severity || !tally->count)
                continue;
            terminal_styled(stdout, report->allowed[i] ? STYLE_PLAIN : styles[severity], "%-7s",
                            report->allowed[i] ? "allowed" : severity_name(rule->severity));
            printf(" %s (%" PRIu64 "): %s\n", rule->id, tally->count, rule->symptom);
            for (size_t example = 0; example < shown[i]; example++)
                print_example(report, &tally->examples[example]);
        }
    }
}

/* Rounds so that 0% means none and 100% all. */
static int percent(uint64_t part, uint64_t whole)
{
    uint64_t rounded_down = part * 100 / whole;
    return part && !rounded_down ? 1 : (int)rounded_down;
}

static void print_coverage_row(const char *label, const struct coverage *c)
{
    printf("%8" PRIu64 " %8d%% %5d%% %9d%% %6d%%  %s\n", c->methods,
           percent(c->with_name, c->methods), percent(c->with_lines, c->methods),
           percent(c->with_variables, c->methods), percent(c->with_source, c->methods), label);
}

static void print_coverage(const struct verify_report *report)
{
    const struct findings *findings = report->findings;
    size_t shown = assemblies_shown(report);
    puts("\n methods  C# names  lines  variables  source  assembly");
    for (size_t i = 0; i < shown; i++)
        print_coverage_row(findings->assemblies[i].assembly, &findings->assemblies[i]);
    char label[80] = "all";
    if (shown && shown < findings->assembly_count)
        snprintf(label, sizeof label, "all, with %zu more that --examples lists",
                 findings->assembly_count - shown);
    print_coverage_row(label, &findings->total);
}

static void print_verdict(const struct verify_report *report)
{
    size_t failed = 0, repairable = 0;
    for (size_t rule = 0; rule < RULE_COUNT; rule++) {
        failed += verify_rule_fails(report, rule);
        repairable += verify_rule_fails(report, rule) &&
                      verifier_rules[rule].remedy >= REMEDY_FIX_WITH_INPUTS;
    }
    putchar('\n');
    if (!failed) {
        terminal_styled(stdout, STYLE_GOOD, "Passed.");
        puts(report->deep ? "" : " --deep also checks against the machine code.");
        return;
    }
    terminal_styled(stdout, STYLE_BAD, "Failed %zu rule%s.", failed, failed == 1 ? "" : "s");
    puts(" `aotsym verify --explain RULE` tells more.");
    if (repairable && report->findings->managed && !report->findings->repaired)
        printf("`aotsym fix` repairs %s of them.\n", repairable == failed ? "all" : "some");
}

void verify_print_text(const struct verify_report *report)
{
    char path[PATH_LIMIT];
    printable_copy(path, sizeof path, report->findings->debug_path);
    printf("%s\n", path);
    print_rules(report);
    if (report->findings->total.methods)
        print_coverage(report);
    if (report->findings->managed && report->findings->repaired)
        puts(report->findings->recorded
                 ? "Made with the JIT's record, so inlined methods have frames."
                 : "Made without the JIT's record, so inlined methods have no frames.");
    print_verdict(report);
}
