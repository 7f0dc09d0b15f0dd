#include "cli/verify.h"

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

static const struct option_spec deep_option = {
    "deep", NULL, "also check against the machine code; this needs LLVM's shared library"};
static const struct option_spec format_option = {
    "format", "FORMAT", "by default text", .choices = CHOICES_OF(formats, COUNT_OF(formats), name)};
static const struct option_spec fail_on_option = {
    "fail-on", "LEVEL", "the mildest finding that fails, by default error",
    .choices = CHOICES("error", "warning")};
static const struct option_spec allow_option = {"allow",
                                                "RULE",
                                                "report these rules, but do not fail for them",
                                                .choices =
                                                    CHOICES_OF(verifier_rules, RULE_COUNT, id),
                                                .is_list = true,
                                                .may_repeat = true};
static const struct option_spec examples_option = {
    "examples", "N", "show up to N findings of each rule, and in text every assembly",
    .number = {"a number", 1, EXAMPLE_LIMIT}};
static const struct option_spec explain_option = {
    "explain", "RULE", "say what a rule demands and why",
    .choices = CHOICES_OF(verifier_rules, RULE_COUNT, id), .takes_all = true};

static int explain(const struct argument *rule)
{
    if (rule->is_all)
        verify_explain_all();
    else
        verify_explain_rule(&verifier_rules[rule->choice]);
    return EXIT_DONE;
}

static int run(const struct arguments *arguments)
{
    if (arguments_have(arguments, &explain_option))
        return explain(arguments_find(arguments, &explain_option));
    if (arguments->operand_count != 1)
        return command_misused(&verify_command, "give one program");

    const struct format *format = &formats[arguments_choice(arguments, &format_option)];
    struct verify_report report = {
        .deep = arguments_have(arguments, &deep_option),
        .fail_on = arguments_choice(arguments, &fail_on_option) ? SEVERITY_WARNING : SEVERITY_ERROR,
        .examples = (size_t)arguments_number(arguments, &examples_option, (double)format->examples),
    };
    vec_each (argument, &arguments->options)
        if (argument->option == &allow_option)
            report.allowed[argument->choice] = true;
    if (report.allowed[RULE_BUILD_ID_MISMATCH])
        return command_misused(&verify_command,
                               "%s cannot be allowed, since nothing else is checked then",
                               verifier_rules[RULE_BUILD_ID_MISMATCH].id);

    struct error err;
    report.findings = verify_in_child(arguments->operands[0], report.deep, &err);
    if (!report.findings)
        return command_fail(&err);
    format->print(&report);
    int code = verify_report_passes(&report) ? EXIT_DONE : EXIT_FINDINGS;
    verify_release(report.findings);
    return code;
}

const struct command verify_command = {
    .name = "aotsym verify",
    .summary = "check that a program's symbols are well formed and true",
    .usages = USAGES("PROGRAM [OPTIONS]", "--explain RULE"),
    .description = "Looks for anything that would make a debugger fail or lie. PROGRAM is a binary "
                   "or its `.dbg`. The exit code is 0 if it passes, 1 if it does not, and 2 if it "
                   "cannot be checked.",
    .examples = EXAMPLES({"Check a program", "aotsym verify out/app"},
                         {"Check more, and keep the findings for code scanning",
                          "aotsym verify out/app --deep --format sarif > symbols.sarif"},
                         {"Read about a finding", "aotsym verify --explain line-borrowed"}),
    .page = "verify.md",
    .options = OPTIONS(&deep_option, &format_option, &fail_on_option, &allow_option,
                       &examples_option, &explain_option),
    .run = run,
};
