#include "base/nearest.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST = 64 };

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static int differ(char a, char b)
{
    return tolower((unsigned char)a) != tolower((unsigned char)b);
}

/* The optimal string alignment distance. */
static size_t edits_between(const char *a, size_t m, const char *b, size_t n)
{
    unsigned char d[LONGEST + 1][LONGEST + 1];
    for (size_t i = 0; i <= m; i++) {
        for (size_t j = 0; j <= n; j++) {
            size_t edits = i + j;
            if (i && j)
                edits = least(least(d[i - 1][j], d[i][j - 1]) + 1,
                              d[i - 1][j - 1] + differ(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && !differ(a[i - 1], b[j - 2]) && !differ(a[i - 2], b[j - 1]))
                edits = least(edits, d[i - 2][j - 2] + 1);
            d[i][j] = (unsigned char)edits;
        }
    }
    return d[m][n];
}

void nearest_consider(struct nearest *nearest, const char *word)
{
    size_t typed = strlen(nearest->typed), length = strlen(word);
    if (typed < 2 || typed > LONGEST || length > LONGEST)
        return;
    size_t distance = edits_between(nearest->typed, typed, word, length);
    if (strncmp(word, nearest->typed, typed) == 0)
        distance = least(distance, 1);
    if (distance <= (length + 1) / 3 && (!nearest->best || distance < nearest->distance))
        *nearest = (struct nearest){nearest->typed, word, distance};
}
