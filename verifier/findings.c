#include "verifier/findings.h"

#include <string.h>

#include "base/printable.h"

struct example *findings_add(struct findings *findings, enum rule_id rule, const char *subject,
                             bool is_own)
{
    struct tally *tally = &findings->tallies[rule];
    tally->count++;

    size_t place = is_own ? tally->own_count : tally->example_count;
    if (place == EXAMPLE_LIMIT)
        return NULL;

    tally->own_count += is_own;
    tally->example_count += tally->example_count < EXAMPLE_LIMIT;
    struct example *example = &tally->examples[place];
    memmove(example + 1, example, (tally->example_count - place - 1) * sizeof *example);
    *example = (struct example){0};
    printable_copy(example->subject, sizeof example->subject, subject);
    return example;
}

void findings_merge(struct findings *findings, const struct findings *later)
{
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++) {
        const struct tally *tally = &later->tallies[rule];
        for (size_t i = 0; i < tally->example_count; i++) {
            struct example *example = findings_add(findings, rule, "", i < tally->own_count);
            if (example)
                *example = tally->examples[i];
        }
        findings->tallies[rule].count += tally->count - tally->example_count;
    }
}
