/* replay COUNT FILE...: gives a fuzz target each file, and then COUNT mutations of them.
 *
 * It stands in for libFuzzer in a build without it. The mutations are the same in every run. Each
 * input is first written to TARGET.last, so that one which fails can be tried again. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/mapping.h"
#include "base/text.h"
#include "base/vec.h"
#include "tests/fuzz/harness.h"

static uint64_t below(uint64_t limit)
{
    static unsigned short state[3] = {1, 2, 3};
    return (uint64_t)nrand48(state) % limit;
}

/* Most formats here hold offsets, so only cutting off changes the size. */
static void mutate(struct buffer *input)
{
    static const uint64_t edges[] = {0, 1, 0x7f, 0x80, 0xffff, INT32_MAX, 1U << 31, UINT64_MAX};
    size_t pos = below(input->size), size = (size_t)1 << below(4);
    size = size < input->size - pos ? size : input->size - pos;
    uint8_t *place = input->data + pos;
    uint64_t choice = below(32);
    if (choice == 0)
        input->size = pos;
    else if (choice < 8)
        memcpy(place, &edges[below(COUNT_OF(edges))], size);
    else if (choice < 16)
        memmove(place, input->data + below(input->size - size + 1), size);
    else if (choice < 24)
        *place += (uint8_t)(below(9) - 4);
    else
        *place ^= (uint8_t)(1 << below(8));
}

static void try_input(struct bytes input, int record)
{
    if (pwrite(record, input.data, input.size, 0) < 0 || ftruncate(record, (off_t)input.size) != 0)
        abort();
    uint8_t *copy = memory_resize(NULL, input.size, 1); /* whose end ASan guards */
    LLVMFuzzerTestOneInput(input.size ? memcpy(copy, input.data, input.size) : copy, input.size);
    free(copy);
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        fputs("usage: replay COUNT FILE...\n", stderr);
        return 2;
    }
    LLVMFuzzerInitialize(&argc, &argv);
    struct buffer input = {0};
    buffer_printf(&input, "%s.last", getenv("AOTSYM_FUZZ_TARGET"));
    int record = open(buffer_cstring(&input), O_WRONLY | O_CREAT | O_CLOEXEC, 0644);

    size_t file_count = (size_t)argc - 2, count = file_count + strtoul(argv[1], NULL, 10);
    for (size_t i = 0; i < count; i++) {
        struct mapping file;
        struct error err;
        if (!mapping_open(&file, argv[2 + i % file_count], &err)) {
            fprintf(stderr, "%s\n", err.text);
            exit(2);
        }
        input.size = 0;
        buffer_add(&input, file.bytes.data, file.bytes.size);
        mapping_close(&file);
        for (uint64_t left = i < file_count ? 0 : 1 + below(8); left && input.size; left--)
            mutate(&input);
        try_input(buffer_bytes(&input), record);
    }
    printf("%zu inputs\n", count);
    buffer_deinit(&input);
    return close(record);
}
