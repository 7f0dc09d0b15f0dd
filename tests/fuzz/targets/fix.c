/* The input is an unstripped program. Its last byte chooses the options. What is written
 * must open again. */
#include "dwarfgen/fix.h"

#include <assert.h>

#include "tests/fuzz/harness.h"
#include "tests/fuzz/surroundings.h"

enum { WITH_INPUTS = 1, KEEP_UNPROVEN = 2 };

void fuzz_fix(struct bytes input)
{
    unsigned options = input.size ? input.data[input.size - 1] : 0;
    struct fix_request request = {
        .program = "tiny/app",
        .rsp = options & WITH_INPUTS ? "tiny/unlisted.ilc.rsp" : NULL,
        .output_dir = "repaired",
        .keep_unproven = options & KEEP_UNPROVEN,
    };
    struct fix_result result;
    struct error err = {0};
    surroundings_replace("app", input);
    bool ok = fix_program(&request, &result, &err);
    assert(ok || err.text[0]);
    surroundings_restore();

    struct image repaired = {0};
    assert(!ok || image_open(&repaired, result.path, &err));
    image_close(&repaired);
    vec_deinit(&result.warnings);
    arena_deinit(&result.arena);
}
