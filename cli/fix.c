#include "cli/fix.h"

#include <getopt.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "cli/terminal.h"
#include "dwarfgen/fix.h"

static const char *const group_names[GROUP_COUNT] = {
    [GROUP_VALUES] = "values", [GROUP_NAMES] = "names",         [GROUP_LINES] = "lines",
    [GROUP_FRAMES] = "frames", [GROUP_STRUCTURE] = "structure",
};

static void print_details(const struct report *report)
{
    for (enum repair_group group = 0; group < GROUP_COUNT; group++) {
        printf("%s\n", group_names[group]);
        vec_each (item, report)
            if (item->repair.group == group)
                printf("  %-20s %8zu  %s\n", item->repair.name, item->count, item->repair.counted);
    }
}

static void print_summary(const struct fix_result *result, double seconds)
{
    size_t totals[GROUP_COUNT] = {0};
    vec_each (item, &result->report)
        totals[item->repair.group] += item->count;
    struct buffer counts = {0};
    for (enum repair_group group = 0; group < GROUP_COUNT; group++)
        buffer_printf(&counts, "%s%s %zu", group ? ", " : "", group_names[group], totals[group]);
    terminal_line(stdout, "aotsym: repaired %s in %.2f s (%s)", result->path, seconds,
                  buffer_cstring(&counts));
    buffer_deinit(&counts);
}

static int fix(const struct fix_request *request, bool verbose)
{
    struct fix_result result;
    struct error err;
    double start = clock_seconds();
    bool ok = fix_program(request, &result, &err);
    if (ok && result.was_current) {
        terminal_line(stdout, "aotsym: %s is already repaired; nothing changed", result.path);
    } else if (ok) {
        if (verbose)
            print_details(&result.report);
        print_summary(&result, clock_seconds() - start);
    }
    if (ok && result.missing)
        terminal_line(stderr, "aotsym: %s", result.missing);
    arena_deinit(&result.arena);
    return ok ? EXIT_DONE : command_fail(&err);
}

static int run(int argc, char **argv)
{
    enum { RSP = 256, STOCK, KEEP_UNPROVEN };
    static const struct option options[] = {
        {"rsp", required_argument, NULL, RSP},
        {"stock", required_argument, NULL, STOCK},
        {"output", required_argument, NULL, 'o'},
        {"keep-unproven", no_argument, NULL, KEEP_UNPROVEN},
        {"verbose", no_argument, NULL, 'v'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    struct fix_request request = {0};
    bool verbose = false;
    for (int option; (option = getopt_long(argc, argv, ":o:vh", options, NULL)) != -1;) {
        if (option != ':' && optarg && !*optarg)
            return command_misused(&fix_command, "a path is empty");
        switch (option) {
        case RSP:
            request.rsp = optarg;
            break;
        case STOCK:
            request.stock = optarg;
            break;
        case 'o':
            request.output_dir = optarg;
            break;
        case KEEP_UNPROVEN:
            request.keep_unproven = true;
            break;
        case 'v':
            verbose = true;
            break;
        case 'h':
            return command_help(&fix_command);
        default:
            return command_bad_option(&fix_command, option, argv);
        }
    }
    if (argc - optind != 1)
        return command_misused(&fix_command, "give one program");
    request.program = argv[optind];
    return fix(&request, verbose);
}

const struct command fix_command = {
    "fix",
    "repair the symbols of a published program",
    "usage: aotsym fix PROGRAM [--rsp FILE] [-o DIR] [--stock FILE] [--keep-unproven] [-v]\n"
    "\n"
    "Repairs the debug information of a NativeAOT program or shared library. PROGRAM is the\n"
    "binary or its .dbg; the other lies beside it. A stripped binary is not changed,\n"
    "except that one with the tracing core gains the name table.\n"
    "\n"
    "  --rsp FILE        the compiler's NAME.ilc.rsp under obj/, which leads to the C# names\n"
    "  -o, --output DIR  write the program and its symbols there, instead of in place\n"
    "  --stock FILE      keep the unrepaired symbols there, and start from them when the\n"
    "                    program's own were repaired by an older aotsym or with fewer inputs\n"
    "  --keep-unproven   keep the compiler's locations in optimised code, even where the\n"
    "                    machine code does not bear them out; values may then be stale\n"
    "  -v, --verbose     list how often each repair applied\n"
    "\n"
    "examples:\n"
    "  aotsym fix out/app --rsp obj/Release/net10.0/linux-x64/native/app.ilc.rsp\n"
    "  aotsym fix /srv/app/app -o repaired\n",
    run,
};
