/* Ordinary C that makes a compiler use much of DWARF: inlining, cold paths, pieces, bit fields,
 * thread-local storage and arrays of every kind. */
#include <complex.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct money {
    long units;
    double rate;
};

struct __attribute__((packed)) posting {
    char kind;
    int amount;
    unsigned cleared : 1, month : 4;
    union {
        short code;
        char tag[3];
    };
};

struct book {
    enum { OPEN, CLOSED } state;
    int totals[2][3];
    size_t count;
    struct posting postings[];
};

static _Thread_local int depth;
static const char *const names[] = {"cash", "bank", "stock", "debt", "rent"};

static inline int clamp(int value, int low, int high)
{
    int raised = value < low ? low : value;
    return raised > high ? high : raised;
}

__attribute__((noinline)) static struct money convert(struct money from, float fee, long double tax)
{
    struct money to = {from.units * 2, from.rate - fee};
    if (__builtin_expect(from.units < 0, 0)) {
        fprintf(stderr, "negative: %ld\n", from.units);
        abort();
    }
    to.rate += (double)tax + creal(from.rate + fee * I);
    return to;
}

__attribute__((noinline)) static long sum(int count, ...)
{
    va_list args;
    va_start(args, count);
    long total = 0;
    for (int i = 0; i < count; i++)
        total += clamp(va_arg(args, int), -9, 9);
    va_end(args);
    return total;
}

__attribute__((noinline)) static int post(struct book *book, int count)
{
    int scratch[count + 1];
    __int128 wide = count;
    for (int i = 0; i < count; i++) {
        struct posting *posting = &book->postings[book->count++];
        switch (i % 5) {
        case 0:
            posting->amount = clamp(i * 7, 2, 40);
            break;
        case 1:
            posting->month = (unsigned)strlen(names[i % 5]);
            break;
        case 2:
            posting->code = (short)sum(2, i, count);
            break;
        case 3:
            wide *= rand();
            break;
        default:
            book->totals[i & 1][i % 3] += ++depth;
        }
        scratch[i] = posting->amount;
    }
    return scratch[count / 2] + (int)(wide >> 64);
}

int main(int argc, char **argv)
{
    struct book *book = calloc(1, sizeof *book + 64 * sizeof(struct posting));
    if (!book)
        return 1;
    struct money money = convert((struct money){argc, 1.5}, 0.25f, strlen(argv[0]));
    printf("%d %ld %f\n", post(book, clamp(argc * 9, 1, 60)), money.units, money.rate);
    free(book);
    return 0;
}
