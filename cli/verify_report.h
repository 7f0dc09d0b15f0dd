/* verify_report.h: findings together with the user's view of them, and the ways to print that. */
#pragma once

#include "verifier/findings.h"

/* For `examples`: as many as fit on a screen. */
enum { EXAMPLES_TO_FIT = 0 };

struct verify_report {
    const struct findings *findings;
    bool deep;
    enum severity fail_on;
    bool allowed[RULE_COUNT];
    size_t examples; /* the most to show for a rule */
};

/* Whether the rule has findings that the user has not allowed. */
static inline bool verify_rule_counts(const struct verify_report *report, size_t rule)
{
    return report->findings->tallies[rule].count && !report->allowed[rule];
}

static inline bool verify_rule_fails(const struct verify_report *report, size_t rule)
{
    return verify_rule_counts(report, rule) && verifier_rules[rule].severity >= report->fail_on;
}

static inline bool verify_report_passes(const struct verify_report *report)
{
    for (size_t rule = 0; rule < RULE_COUNT; rule++)
        if (verify_rule_fails(report, rule))
            return false;
    return true;
}

static inline size_t verify_example_count(const struct tally *tally, size_t most)
{
    return tally->example_count < most ? tally->example_count : most;
}

/* Each writes to standard output. */
void verify_print_text(const struct verify_report *report);
void verify_print_json(const struct verify_report *report);
void verify_print_sarif(const struct verify_report *report);
void verify_print_msbuild_warnings(const struct verify_report *report);
void verify_print_msbuild_errors(const struct verify_report *report);
