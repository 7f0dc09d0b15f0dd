/* verify_msbuild.c: the report as lines that MSBuild's Exec task turns into warnings and errors. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/printable.h"
#include "cli/verify_report.h"

/* MSBuild looks for the category and code only this far into a line. */
enum { ORIGIN_LIMIT = 300 };

static void print_line(const struct verify_report *report, size_t index, const char *category)
{
    const struct rule *rule = &verifier_rules[index];
    const struct tally *tally = &report->findings->tallies[index];
    char origin[ORIGIN_LIMIT];
    printable_copy(origin, sizeof origin, report->findings->debug_path);
    /* A colon would end the origin early, and what follows could pass for the category. */
    printf("%s : %s AOTSYM-", strchr(origin, ':') ? "aotsym" : origin, category);
    for (const char *p = rule->id; *p; p++)
        putchar(toupper((unsigned char)*p));
    printf(" : %s (%" PRIu64 " found)", rule->symptom, tally->count);
    for (size_t i = 0; i < verify_example_count(tally, report->examples); i++)
        printf("; %s: %s", tally->examples[i].subject, tally->examples[i].detail);
    putchar('\n');
}

static void print_lines(const struct verify_report *report, const char *failure_category)
{
    for (size_t rule = 0; rule < RULE_COUNT; rule++)
        if (verify_rule_counts(report, rule) && verifier_rules[rule].severity != SEVERITY_NOTE)
            print_line(report, rule,
                       verify_rule_fails(report, rule) ? failure_category : "warning");
}

void verify_print_msbuild_warnings(const struct verify_report *report)
{
    print_lines(report, "warning");
}

void verify_print_msbuild_errors(const struct verify_report *report)
{
    print_lines(report, "error");
}
