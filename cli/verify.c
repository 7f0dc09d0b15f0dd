#include "cli/verify.h"

#include <getopt.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"
#include "cli/verify_child.h"
#include "cli/verify_report.h"
#include "cli/verify_rules.h"

static const struct format {
    const char *name;
    void (*print)(const struct verify_report *report);
    size_t examples; /* for each rule, unless --examples says otherwise */
} formats[] = {
    {"text", verify_print_text, EXAMPLES_TO_FIT},
    {"json", verify_print_json, 10},
    {"sarif", verify_print_sarif, 10},
    {"msbuild", verify_print_msbuild_warnings, 1},
    {"msbuild-error", verify_print_msbuild_errors, 1},
};

struct request {
    const struct format *format;
    const char *examples;
    struct verify_report report;
};

enum { GO_ON = -1 };

static int unknown_rule(const char *id)
{
    return command_misused(&verify_command, "there is no rule %s", id);
}

static int allow(struct request *request, char *list)
{
    for (const char *id; (id = strsep(&list, ","));) {
        const struct rule *rule = rule_find(id);
        if (!rule)
            return unknown_rule(id);
        if (rule == &verifier_rules[RULE_BUILD_ID_MISMATCH])
            return command_misused(&verify_command,
                                   "%s cannot be allowed, since nothing else is checked then", id);
        request->report.allowed[rule - verifier_rules] = true;
    }
    return GO_ON;
}

static int explain(const char *id)
{
    const struct rule *rule = rule_find(id);
    if (rule)
        verify_explain_rule(rule);
    else if (text_equal(id, "all"))
        verify_explain_all();
    else
        return unknown_rule(id);
    return EXIT_DONE;
}

static int choose_format(struct request *request, const char *name)
{
    for (request->format = formats; request->format < formats + COUNT_OF(formats);
         request->format++)
        if (text_equal(request->format->name, name))
            return GO_ON;
    return command_misused(&verify_command, "there is no format %s", name);
}

static int choose_threshold(struct request *request, const char *name)
{
    request->report.fail_on = text_equal(name, "warning") ? SEVERITY_WARNING : SEVERITY_ERROR;
    if (text_equal(name, severity_name(request->report.fail_on)))
        return GO_ON;
    return command_misused(&verify_command, "--fail-on takes error or warning, not %s", name);
}

static int choose_examples(struct request *request)
{
    request->report.examples = request->format->examples;
    if (!request->examples)
        return GO_ON;
    char *end;
    request->report.examples = strtoul(request->examples, &end, 10);
    if (end != request->examples && !*end && request->report.examples - 1 < EXAMPLE_LIMIT)
        return GO_ON;
    return command_misused(&verify_command, "--examples takes a number from 1 to %d, not %s",
                           EXAMPLE_LIMIT, request->examples);
}

/* Returns an exit code, or GO_ON. */
static int parse(int argc, char **argv, struct request *request)
{
    enum { ALLOW = 256, DEEP, EXAMPLES, EXPLAIN, FAIL_ON, FORMAT };
    static const struct option options[] = {
        {"allow", required_argument, NULL, ALLOW},
        {"deep", no_argument, NULL, DEEP},
        {"examples", required_argument, NULL, EXAMPLES},
        {"explain", required_argument, NULL, EXPLAIN},
        {"fail-on", required_argument, NULL, FAIL_ON},
        {"format", required_argument, NULL, FORMAT},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    int code = GO_ON;
    for (int option;
         code == GO_ON && (option = getopt_long(argc, argv, ":h", options, NULL)) >= 0;) {
        switch (option) {
        case ALLOW:
            code = allow(request, optarg);
            break;
        case DEEP:
            request->report.deep = true;
            break;
        case EXAMPLES:
            request->examples = optarg;
            break;
        case EXPLAIN:
            return explain(optarg);
        case FAIL_ON:
            code = choose_threshold(request, optarg);
            break;
        case FORMAT:
            code = choose_format(request, optarg);
            break;
        case 'h':
            command_help(&verify_command);
            verify_list_rules();
            return EXIT_DONE;
        default:
            return command_bad_option(&verify_command, option, argv);
        }
    }
    if (code == GO_ON && optind != argc - 1)
        return command_misused(&verify_command, "give one program");
    return code == GO_ON ? choose_examples(request) : code;
}

static int run(int argc, char **argv)
{
    struct request request = {.format = formats, .report.fail_on = SEVERITY_ERROR};
    int code = parse(argc, argv, &request);
    if (code != GO_ON)
        return code;

    struct error err;
    request.report.findings = verify_in_child(argv[optind], request.report.deep, &err);
    if (!request.report.findings)
        return command_fail(&err);
    request.format->print(&request.report);
    code = verify_report_passes(&request.report) ? EXIT_DONE : EXIT_FINDINGS;
    verify_release(request.report.findings);
    return code;
}

const struct command verify_command = {
    .name = "verify",
    .summary = "check that a program's symbols are well formed and true",
    .help = "usage: aotsym verify PROGRAM [OPTIONS]\n"
            "       aotsym verify --explain RULE\n"
            "\n"
            "Checks the debug information of PROGRAM, which is a binary or its .dbg, for anything\n"
            "that would make a debugger fail or lie. Exits with 0 if it passes, 1 if it does not,\n"
            "and 2 if it cannot be checked.\n"
            "\n"
            "  --deep            also check against the machine code; this needs LLVM's shared\n"
            "                    library, which $AOTSYM_LLVM may name\n"
            "  --format FORMAT   text (the default), json, sarif, msbuild or msbuild-error\n"
            "  --fail-on LEVEL   error (the default) or warning\n"
            "  --allow RULE,...  do not fail for these rules; may be repeated\n"
            "  --examples N      show up to N findings of each rule, at most 100\n"
            "  --explain RULE    say what a rule demands and why; `all` prints the reference\n"
            "\n"
            "examples:\n"
            "  aotsym verify out/app\n"
            "  aotsym verify out/app --deep --fail-on warning --format sarif > symbols.sarif\n",
    .run = run,
};
