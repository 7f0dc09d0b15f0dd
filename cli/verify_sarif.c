/* verify_sarif.c: the report as SARIF 2.1.0, with one result for each example. */
#include <ctype.h>

#include "base/buffer.h"
#include "cli/verify_json.h"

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
    return json_pack("{ss s{ss} s{ss} s{ss} s{ss}}", "id", rule->id, "shortDescription", "text",
                     rule->symptom, "fullDescription", "text", rule->demand, "defaultConfiguration",
                     "level", severity_name(rule->severity), "properties", "fix",
                     remedy_name(rule->remedy));
}

static json_t *result_of(const struct verify_report *report, size_t index,
                         const struct example *example)
{
    const struct rule *rule = &verifier_rules[index];
    json_t *physical =
        json_pack("{s{so}}", "artifactLocation", "uri", uri_of(report->findings->debug_path));
    if (example->vaddr && example->vaddr <= INT64_MAX)
        json_object_set_new(physical, "address",
                            json_pack("{sI}", "absoluteAddress", (json_int_t)example->vaddr));
    json_t *suppressions =
        report->allowed[index] ? json_pack("[{ss}]", "kind", "external") : json_array();
    return json_pack("{ss si ss so s[{so s[{ss}]}] so s{sI so}}", "ruleId", rule->id, "ruleIndex",
                     (int)index, "level", severity_name(rule->severity), "message",
                     message_of(rule, example), "locations", "physicalLocation", physical,
                     "logicalLocations", "fullyQualifiedName", example->subject, "suppressions",
                     suppressions, "properties", "count",
                     (json_int_t)report->findings->tallies[index].count, "entry",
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
