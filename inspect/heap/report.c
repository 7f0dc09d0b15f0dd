#include "inspect/heap/report.h"

#include "base/text.h"
#include "inspect/heap/gaps.h"
#include "inspect/heap/gcdump.h"
#include "inspect/heap/instances.h"
#include "inspect/heap/names.h"
#include "inspect/heap/print.h"
#include "inspect/heap/snapshot.h"
#include "inspect/heap/why.h"

struct job {
    const struct heap_request *request;
    const struct heap_progress *progress;
    const char *program;
    struct snapshot before;
    struct heap heap;
    struct census census;
    struct buffer answer;
};

static struct heap_needs needs_of(const struct job *job)
{
    const struct heap_request *request = job->request;
    bool counts_suffice =
        request->view == VIEW_ASYNC || (request->view == VIEW_DIFF && !job->before.knows_live);
    return (struct heap_needs){
        .graph = !request->counts_only && (!counts_suffice || request->save || request->gcdump),
        .slots = request->view == VIEW_WHY,
        .strings = request->view == VIEW_INSTANCES &&
                   name_match("string", request->subject) == MATCH_EXACT,
        .chains = request->view == VIEW_ASYNC,
    };
}

/* A type's name never starts with a digit. SOS prints addresses without the 0x. */
static bool read_address(const char *text, uint64_t *out)
{
    char *end;
    *out = strtoull(text, &end, 16);
    return *text >= '0' && *text <= '9' && !*end;
}

static bool answer_why(struct job *job)
{
    const struct heap_request *request = job->request;
    uint64_t address;
    return read_address(request->subject, &address)
               ? why_object(&job->heap, address, request->top, &job->answer)
               : why_type(&job->heap, request->subject, request->top, &job->answer);
}

static void answer_diff(struct job *job)
{
    if (!text_equal(job->before.program, job->program))
        print_line(&job->answer, "The saved figures are of another program, %s.",
                   job->before.program);
    if (!job->before.is_complete)
        print_line(&job->answer, "The saved figures are incomplete, so growth may be overstated.");
    snapshot_print_growth(&job->before, &job->census, job->request->top, &job->answer);
}

/* False if what was asked about is not there. Paths need the edges, which the census uses up. */
static bool answer(struct job *job)
{
    const struct heap_request *request = job->request;
    bool is_found = request->view != VIEW_WHY || answer_why(job);
    census_take(&job->heap, job->progress, &job->census);
    switch (request->view) {
    case VIEW_TYPES:
        census_print(&job->census, &job->heap, request->top, &job->answer);
        break;
    case VIEW_INSTANCES:
        return instances_print(&job->heap, &job->census, request->subject, request->top,
                               &job->answer);
    case VIEW_ASYNC:
        chains_print(&job->heap.chains, request->top, &job->answer);
        break;
    case VIEW_DIFF:
        answer_diff(job);
        break;
    case VIEW_WHY:
        break;
    }
    return is_found;
}

static void print_pause(const struct heap *heap, struct buffer *out)
{
    double milliseconds = heap->target->paused_seconds * 1000;
    if (heap->pause_count == 1)
        print_line(out, "The process was paused for %.1f ms.", milliseconds);
    else if (heap->pause_count)
        print_line(out, "The process was paused for %.1f ms in all, over %u tries.", milliseconds,
                   heap->pause_count);
}

static enum heap_outcome run(struct job *job, struct target *target, struct buffer *out,
                             struct error *err)
{
    const struct heap_request *request = job->request;
    if ((request->view == VIEW_DIFF && !snapshot_load(&job->before, request->subject, err)) ||
        !heap_read(&job->heap, target, needs_of(job), job->progress, err))
        return HEAP_FAILED;
    print_pause(&job->heap, out);
    if (request->gcdump && !gcdump_save(&job->heap, request->gcdump, job->progress, err))
        return HEAP_FAILED;

    bool is_found = answer(job);
    bool has_gaps = gaps_print(&job->heap, job->census.broken_references, out);
    if (request->view == VIEW_ASYNC && !job->heap.chains.links.count)
        print_line(&job->answer, has_gaps ? "Whether an async method is pending is unknown."
                                          : "No async method is pending.");
    if (has_gaps || job->heap.pause_count)
        buffer_u8(out, '\n');
    buffer_add(out, job->answer.data, job->answer.size);
    if (request->save &&
        !(heap_may_be_saved(&job->heap, request->save, err) &&
          snapshot_save(&job->census, job->program, !has_gaps, request->save, err)))
        return HEAP_FAILED;
    if (!is_found)
        return HEAP_NOT_FOUND;
    return has_gaps ? HEAP_PARTIAL : HEAP_ANSWERED;
}

static void warn_of_other_heaps(struct target *target)
{
    vec_each (module, &target->modules)
        if (*module != target->program && module_is_managed(*module))
            target_warn(target, "this is the heap of %s; %s has one of its own, which is left out",
                        target->program->path, (*module)->path);
}

/* A missing fact gives a warning, and may then be the cause of the error as well. */
static void drop_repeated_warning(struct target *target, size_t first, const struct error *err)
{
    size_t kept = first;
    for (size_t i = first; i < target->warnings.count; i++)
        if (!strstr(err->text, target->warnings.items[i]))
            target->warnings.items[kept++] = target->warnings.items[i];
    target->warnings.count = kept;
}

enum heap_outcome heap_report(struct target *target, const struct heap_request *request,
                              const struct heap_progress *progress, struct buffer *out,
                              struct error *err)
{
    if (!target->program) {
        error_set(err, ERR_UNSUPPORTED, "there is no NativeAOT program with repaired symbols here");
        return HEAP_FAILED;
    }
    if (request->view == VIEW_ASYNC && !machines_are_described(target)) {
        error_set(err, ERR_UNSUPPORTED, "%s: " MACHINES_MISSING,
                  target->program->symbols->file.path);
        return HEAP_FAILED;
    }
    warn_of_other_heaps(target);
    struct job job = {request, progress, path_file_name(target->program->path)};
    size_t old_warnings = target->warnings.count;
    enum heap_outcome outcome = run(&job, target, out, err);
    if (outcome == HEAP_FAILED)
        drop_repeated_warning(target, old_warnings, err);
    progress_show(progress, NULL, 0, 0);
    buffer_deinit(&job.answer);
    census_deinit(&job.census);
    heap_deinit(&job.heap);
    snapshot_deinit(&job.before);
    return outcome;
}

enum heap_outcome heap_report_words(struct target *target, const char *const *words, size_t count,
                                    const struct heap_progress *progress, struct buffer *out,
                                    struct error *err)
{
    const struct option_spec *const *options = OPTIONS(HEAP_OPTIONS);
    struct arguments arguments;
    struct heap_request request;
    enum heap_outcome outcome = HEAP_FAILED;
    bool ok = arguments_parse(options, OPTIONS_ANYWHERE, words, count, &arguments, err);
    if (ok && arguments_have(&arguments, &help_option)) {
        buffer_text(out, "usage: dotnet heap [OPTIONS]\n\n");
        options_write_table(options, out);
        outcome = HEAP_ANSWERED;
    } else if (ok && arguments.operand_count) {
        error_set(err, ERR_MALFORMED, "'%s' is not an option; --help lists them",
                  arguments.operands[0]);
    } else if (ok && heap_request_read(&arguments, &request, err)) {
        if (heap_request_uses_standard_output(&request))
            error_set(err, ERR_UNSUPPORTED, "standard output is the debugger's; give a file");
        else
            outcome = heap_report(target, &request, progress, out, err);
    }
    arguments_deinit(&arguments);
    return outcome;
}
