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
