#include "cli/verify_json.h"

#include <inttypes.h>

#include "base/json_text.h"
#include "base/memory.h"

json_t *verify_json_address(uint64_t value)
{
    return value ? json_sprintf("%#" PRIx64, value) : json_null();
}

static json_t *counts_of(const struct coverage *c)
{
    return json_pack("{sI sI sI sI sI}", "methods", (json_int_t)c->methods, "withName",
                     (json_int_t)c->with_name, "withLines", (json_int_t)c->with_lines,
                     "withVariables", (json_int_t)c->with_variables, "withSource",
                     (json_int_t)c->with_source);
}

json_t *verify_json_coverage(const struct findings *findings)
{
    json_t *assemblies = json_array();
    for (size_t i = 0; i < findings->assembly_count; i++) {
        json_t *assembly = json_pack("{ss}", "name", findings->assemblies[i].assembly);
        json_object_update_new(assembly, counts_of(&findings->assemblies[i]));
        json_array_append_new(assemblies, assembly);
    }
    return json_pack("{so so}", "total", counts_of(&findings->total), "assemblies", assemblies);
}

void verify_json_print(json_t *document)
{
    if (!document)
        memory_exhausted();
    json_dumpf(document, stdout, JSON_INDENT(2));
    putchar('\n');
    json_decref(document);
}

static json_t *finding_of(const struct verify_report *report, size_t index)
{
    const struct rule *rule = &verifier_rules[index];
    const struct tally *tally = &report->findings->tallies[index];
    json_t *examples = json_array();
    for (size_t i = 0; i < verify_example_count(tally, report->examples); i++) {
        const struct example *e = &tally->examples[i];
        json_array_append_new(examples,
                              json_pack("{ss ss so so}", "subject", e->subject, "detail", e->detail,
                                        "address", verify_json_address(e->vaddr), "entry",
                                        verify_json_address(e->entry_off)));
    }
    return json_pack("{ss ss sb sb sI ss ss so}", "rule", rule->id, "severity",
                     severity_name(rule->severity), "allowed", report->allowed[index], "failed",
                     verify_rule_fails(report, index), "count", (json_int_t)tally->count, "symptom",
                     rule->symptom, "fix", remedy_name(rule->remedy), "examples", examples);
}

void verify_print_json(const struct verify_report *report)
{
    const struct findings *findings = report->findings;
    json_t *list = json_array();
    for (size_t rule = 0; rule < RULE_COUNT; rule++)
        if (findings->tallies[rule].count)
            json_array_append_new(list, finding_of(report, rule));
    verify_json_print(json_pack("{si so so sb sb sb sb ss sb so so}", "schema", 1, "program",
                                json_printable(findings->binary_path), "symbols",
                                json_printable(findings->debug_path), "managed", findings->managed,
                                "repaired", findings->repaired, "recorded", findings->recorded,
                                "deep", report->deep, "failOn", severity_name(report->fail_on),
                                "passed", verify_report_passes(report), "findings", list,
                                "coverage", verify_json_coverage(findings)));
}
