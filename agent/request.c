#include "agent/request.h"

#include <stdlib.h>
#include <strings.h>

#include "agent/clock.h"

uint32_t request_records_of(const char *provider, uint64_t keywords, uint32_t level)
{
    uint32_t records = 0;
    for (unsigned kind = 0; kind < OPTIONAL_RECORD_COUNT; kind++) {
        const struct event_record_type *type = &record_types[kind];
        if ((!strcmp(provider, "*") || !strcasecmp(provider, provider_names[type->provider])) &&
            (!type->schema.keywords || (type->schema.keywords & keywords)) &&
            (level == LEVEL_ALWAYS || level >= type->schema.level))
            records |= 1U << kind;
    }
    return records;
}

/* Zero unless it is a decimal number. strtod would go by the program's locale. */
static uint64_t interval_of(const char *milliseconds)
{
    uint64_t ns = 0, unit = MILLISECOND;
    const char *digit = milliseconds;
    for (; *digit >= '0' && *digit <= '9'; digit++)
        if (ns <= LONGEST_INTERVAL_NS) /* else it is clamped anyway, and could overflow */
            ns = ns * 10 + (uint64_t)(*digit - '0') * unit;
    if (*digit == '.')
        for (digit++; *digit >= '0' && *digit <= '9'; digit++)
            ns += (uint64_t)(*digit - '0') * (unit /= 10);
    if (*digit || !ns)
        return 0;
    if (ns < SHORTEST_INTERVAL_NS)
        return SHORTEST_INTERVAL_NS;
    return ns < LONGEST_INTERVAL_NS ? ns : LONGEST_INTERVAL_NS;
}

enum { WORD_SIZE = 64 };

/* Returns the character that ended it. */
static char read_word(struct cursor *text, char out[WORD_SIZE])
{
    size_t length = 0;
    char c;
    while ((c = (char)cursor_u8(text)) && c != '=' && c != ';')
        if (c != '"' && c != ' ' && length < WORD_SIZE - 1)
            out[length++] = c;
    out[length] = 0;
    return c;
}

void request_read_arguments(struct request *request, struct bytes arguments)
{
    char key[WORD_SIZE], value[WORD_SIZE];
    for (struct cursor text = cursor_at(arguments, 0); cursor_left(&text);) {
        if (read_word(&text, key) == ';')
            continue;
        read_word(&text, value);
        if (!strcasecmp(key, INTERVAL_ARGUMENT))
            request->interval_ns = interval_of(value);
        if (!strcasecmp(key, CLOCK_ARGUMENT)) {
            request->omits_wall = !strcasecmp(value, "cpu");
            request->samples_cpu = request->omits_wall || !strcasecmp(value, "both");
        }
    }
}

uint64_t request_interval(const struct request *request)
{
    if (request->interval_ns)
        return request->interval_ns;
    const char *setting = getenv("DOTNET_EventPipeThreadSamplingRate");
    uint64_t interval = setting ? interval_of(setting) : 0;
    return interval ? interval : DEFAULT_INTERVAL_NS;
}
