/* verify_sarif.c: the report as SARIF 2.1.0, with one result for each example.
 *
 * GitHub code scanning demands more than the standard does: each rule's help, and each result's
 * region and fingerprint. */
#include <ctype.h>
#include <inttypes.h>
#include <xxhash.h>

#include "base/buffer.h"
#include "base/text.h"
#include "cli/verify_json.h"
#include "cli/verify_rules.h"

/* RFC 3986. A relative path stays relative, which is what code scanning services want. */
static json_t *uri_of(const char *path)
{
    struct buffer uri = {0};
    buffer_text(&uri, *path == '/' ? "file://" : "");
    for (const unsigned char *p = (const unsigned char *)path; *p; p++)
        buffer_printf(&uri, isalnum(*p) || strchr("/-._~", *p) ? "%c" : "%%%02X", *p);
    json_t *text = json_string(buffer_cstring(&uri));
    buffer_deinit(&uri);
    return text;
}

/* Braces mark a placeholder in a message unless they are doubled (section 3.11.5), and brackets a
 * link unless they are escaped (3.11.6). */
static json_t *message_of(const struct rule *rule, const struct example *example)
{
    struct buffer plain = {0}, escaped = {0};
    buffer_printf(&plain, "%s: %s. In a debugger, %s.", example->subject, example->detail,
                  rule->symptom);
    for (const char *p = buffer_cstring(&plain); *p; p++) {
        if (*p == '{' || *p == '}')
            buffer_u8(&escaped, (uint8_t)*p);
        else if (*p == ']' && p[1] == '(')
            buffer_u8(&escaped, '\\');
        buffer_u8(&escaped, (uint8_t)*p);
    }
    json_t *message = json_pack("{ss}", "text", buffer_cstring(&escaped));
    buffer_deinit(&plain);
    buffer_deinit(&escaped);
    return message;
}

static json_t *descriptor_of(const struct rule *rule)
{
    json_t *help = json_sprintf("%s Otherwise %s. %s", rule->demand, rule->symptom,
                                verify_remedy_sentence(rule));
    return json_pack("{ss s{ss} s{ss} s{so} s{ss} s{ss}}", "id", rule->id, "shortDescription",
                     "text", rule->symptom, "fullDescription", "text", rule->demand, "help", "text",
                     help, "defaultConfiguration", "level", severity_name(rule->severity),
                     "properties", "fix", remedy_name(rule->remedy));
}

/* A symbol file has no lines, so the region is its start. */
static json_t *location_of(const char *path, const struct example *example)
{
    json_t *physical =
        json_pack("{s{so} s{si si si si}}", "artifactLocation", "uri", uri_of(path), "region",
                  "startLine", 1, "startColumn", 1, "endLine", 1, "endColumn", 1);
    if (example->vaddr && example->vaddr <= INT64_MAX)
        json_object_set_new(physical, "address",
                            json_pack("{sI}", "absoluteAddress", (json_int_t)example->vaddr));
    return json_pack("{so s[{ss}]}", "physicalLocation", physical, "logicalLocations",
                     "fullyQualifiedName", example->subject);
}

/* What makes a result the same alert in the next build, where its address differs: a hash of its
 * subject, and its number among the rule's examples with that subject. */
static json_t *fingerprint_of(const struct tally *tally, const struct example *example)
{
    size_t number = 1;
    for (const struct example *earlier = tally->examples; earlier < example; earlier++)
        number += text_equal(earlier->subject, example->subject);
    uint64_t hash = XXH3_64bits(example->subject, strlen(example->subject));
    return json_pack("{so}", "primaryLocationLineHash",
                     json_sprintf("%016" PRIx64 ":%zu", hash, number));
}

/* GitHub ignores suppressions, so the results of an allowed rule are also lowered to notes. */
static json_t *result_of(const struct verify_report *report, size_t index,
                         const struct example *example)
{
    const struct rule *rule = &verifier_rules[index];
    const struct tally *tally = &report->findings->tallies[index];
    bool is_allowed = report->allowed[index];
    json_t *suppressions = is_allowed ? json_pack("[{ss}]", "kind", "external") : json_array();
    return json_pack(
        "{ss si ss so s[o] so so s{sI so}}", "ruleId", rule->id, "ruleIndex", (int)index, "level",
        severity_name(is_allowed ? SEVERITY_NOTE : rule->severity), "message",
        message_of(rule, example), "locations", location_of(report->findings->debug_path, example),
        "partialFingerprints", fingerprint_of(tally, example), "suppressions", suppressions,
        "properties", "count", (json_int_t)tally->count, "entry",
        verify_json_address(example->entry_off));
}

void verify_print_sarif(const struct verify_report *report)
{
    json_t *descriptors = json_array(), *results = json_array();
    for (size_t rule = 0; rule < RULE_COUNT; rule++) {
        const struct tally *tally = &report->findings->tallies[rule];
        json_array_append_new(descriptors, descriptor_of(&verifier_rules[rule]));
        for (size_t i = 0; i < verify_example_count(tally, report->examples); i++)
            json_array_append_new(results, result_of(report, rule, &tally->examples[i]));
    }
    json_t *run = json_pack("{s{s{ss ss so}} so s{so}}", "tool", "driver", "name", "aotsym",
                            "version", AOTSYM_VERSION, "rules", descriptors, "results", results,
                            "properties", "coverage", verify_json_coverage(report->findings));
    verify_json_print(json_pack("{ss ss s[o]}", "$schema",
                                "https://json.schemastore.org/sarif-2.1.0.json", "version", "2.1.0",
                                "runs", run));
}
