#include "verifier/findings.h"

#include "base/memory.h"
#include "base/printable.h"
#include "base/text.h"

/* Only the order of examples depends on this guess. */
static bool is_framework(const char *subject)
{
    static const char *const prefixes[] = {"System", "S_P_", "Internal", "Interop", "Microsoft"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_after(subject, prefixes[i]))
            return true;
    return !strpbrk(subject, "._") || text_after(subject, "__") || text_after(subject, "String_");
}

struct example *findings_add(struct findings *findings, enum rule_id rule, const char *subject)
{
    struct tally *tally = &findings->tallies[rule];
    tally->count++;
    bool own = !is_framework(subject);
    size_t place = own ? tally->own_count : tally->example_count;
    if (place == EXAMPLE_LIMIT)
        return NULL;

    tally->own_count += own;
    tally->example_count += tally->example_count < EXAMPLE_LIMIT;
    struct example *example = &tally->examples[place];
    memmove(example + 1, example, (tally->example_count - place - 1) * sizeof *example);
    *example = (struct example){0};
    printable_copy(example->subject, sizeof example->subject, subject);
    return example;
}
