/* main.c: verifies one program, within limits on time and memory. See protocol.h. */
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/command.h"
#include "cli/verify_worker/protocol.h"
#include "verifier/verify.h"

/* A sound file needs less than a tenth of this. */
enum { BASE_SECONDS = 10, SECONDS_PER_MEGABYTE = 1, BASE_MEGABYTES = 1024, MEMORY_FACTOR = 40 };

static void lower_limit(int resource, rlim_t value)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0 && value < limit.rlim_cur) {
        limit.rlim_cur = value;
        setrlimit(resource, &limit);
    }
}

static void limit_resources(const struct image *image)
{
    rlim_t bytes = image->binary == image->debug ? 0 : image->binary->mapping.bytes.size;
    vec_each (section, &image->debug->sections)
        bytes += section->data.size;
    rlim_t megabytes = bytes >> 20;
    signal(SIGXCPU, SIG_DFL);
    lower_limit(RLIMIT_CPU, BASE_SECONDS + SECONDS_PER_MEGABYTE * megabytes);
#ifndef __SANITIZE_ADDRESS__ /* whose shadow memory would count */
    lower_limit(RLIMIT_DATA, (BASE_MEGABYTES + MEMORY_FACTOR * megabytes) << 20);
#endif
}

static void work(const char *path, const struct verify_options *options, struct outcome *outcome)
{
    struct image image;
    if (image_open(&image, path, &outcome->err)) {
        limit_resources(&image);
        outcome->is_ok = verify_image(&image, options, &outcome->findings, &outcome->err);
    } else if (outcome->err.kind == ERR_MISMATCH) {
        verify_note_mismatch(path, &outcome->err, &outcome->findings);
        outcome->is_ok = true;
    }
    outcome->is_finished = true;
    image_close(&image);
}

int main(int argc, char **argv)
{
    struct outcome *outcome = MAP_FAILED;
    if (argc == 4 && text_equal(argv[1], AOTSYM_VERSION) &&
        lseek(OUTCOME_FD, 0, SEEK_END) == sizeof *outcome)
        outcome = mmap(NULL, sizeof *outcome, PROT_READ | PROT_WRITE, MAP_SHARED, OUTCOME_FD, 0);
    if (outcome == MAP_FAILED) {
        fputs("verify-worker: only `aotsym verify` of version " AOTSYM_VERSION " can run this\n",
              stderr);
        return EXIT_UNUSABLE;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    lower_limit(RLIMIT_CORE, 0);

    const char *llvm_path = getenv("AOTSYM_LLVM");
    struct verify_options options = {.deep = text_equal(argv[3], "deep"),
                                     .llvm_path = llvm_path && *llvm_path ? llvm_path : NULL};
    work(argv[2], &options, outcome);
    return EXIT_DONE;
}
