/* Most formats here hold offsets, which an insertion or a deletion spoils all at once. So most of
 * libFuzzer's mutations are confined to windows, and leave the rest of the input in its place. */
#include <stdint.h>
#include <stdlib.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    enum { WINDOW_SIZE = 24, BYTES_PER_WINDOW = 8192, ONE_FREE_IN = 8 };
    if (size <= WINDOW_SIZE || size > max_size || seed % ONE_FREE_IN == 0)
        return LLVMFuzzerMutate(data, size, max_size);
    /* A large input is slow to run, and few of its bytes matter to each other. */
    for (size_t left = 1 + rand_r(&seed) % (1 + size / BYTES_PER_WINDOW); left; left--)
        LLVMFuzzerMutate(data + rand_r(&seed) % (size - WINDOW_SIZE + 1), WINDOW_SIZE, WINDOW_SIZE);
    return size;
}
