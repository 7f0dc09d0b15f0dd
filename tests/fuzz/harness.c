#include "tests/fuzz/harness.h"

#include <stdio.h>

#include "base/text.h"
#include "base/vec.h"
#include "tests/fuzz/surroundings.h"

#define PART_MARK "--part--"

static const struct target {
    const char *name;
    void (*run)(struct bytes input);
} targets[] = {
    {"cfi", fuzz_cfi},           {"fix", fuzz_fix},
    {"ipc", fuzz_ipc},           {"logs", fuzz_logs},
    {"metadata", fuzz_metadata}, {"msf", fuzz_msf},
    {"mstat", fuzz_mstat},       {"name-table", fuzz_name_table},
    {"nettrace", fuzz_nettrace}, {"pdb", fuzz_pdb},
    {"record", fuzz_record},
};

static const struct target *chosen;
static volatile size_t used;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    const char *name = getenv("AOTSYM_FUZZ_TARGET");
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        if (name && text_equal(name, targets[i].name))
            chosen = &targets[i];
    if (!chosen) {
        fputs("AOTSYM_FUZZ_TARGET does not name a target\n", stderr);
        exit(2);
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    chosen->run((struct bytes){data, size});
    surroundings_restore();
    return 0;
}

struct bytes fuzz_part(struct bytes *input)
{
    struct cursor c = cursor_at(*input, 0);
    const uint8_t *mark =
        input->size ? memmem(input->data, input->size, PART_MARK, strlen(PART_MARK)) : NULL;
    struct bytes part = cursor_bytes(&c, mark ? (size_t)(mark - input->data) : input->size);
    cursor_take(&c, strlen(PART_MARK));
    *input = cursor_bytes(&c, cursor_left(&c));
    return surroundings_copy(part);
}

void fuzz_use(struct bytes bytes)
{
    if (bytes.size)
        used = bytes.data[0] + bytes.data[bytes.size - 1];
}

void fuzz_use_text(const char *text)
{
    used = text ? strlen(text) : 0;
}
