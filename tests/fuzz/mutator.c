/* Most formats here hold offsets, which an insertion or a deletion spoils all at once. So most of
 * libFuzzer's mutations are confined to a window, and leave the rest of the input in its place. */
#include <stddef.h>
#include <stdint.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    enum { WINDOW_SIZE = 24, ONE_FREE_IN = 8 };
    if (size <= WINDOW_SIZE || size > max_size || seed % ONE_FREE_IN == 0)
        return LLVMFuzzerMutate(data, size, max_size);
    LLVMFuzzerMutate(data + seed / ONE_FREE_IN % (size - WINDOW_SIZE + 1), WINDOW_SIZE,
                     WINDOW_SIZE);
    return size;
}
