/* options.h: command lines, read by a table that also gives their help and their completion.
 *
 * getopt_long will not do. Its state belongs to the debugger that loads some of this code, and it
 * accepts abbreviations, which stop working when an option is added. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/vec.h"

/* Names that lie at equal distances, such as one member of each row of a table. */
struct choices {
    const char *const *first;
    size_t count, stride;
};

/* clang-format off */
#define CHOICES(...)                                                                               \
    {(const char *const[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__})), sizeof(char *)}
#define CHOICES_OF(table, count, member) {&(table)[0].member, count, sizeof(table)[0]}
/* clang-format on */

/* More choices than this are not listed in a sentence. */
enum { CHOICES_FEW = 8 };

static inline const char *choices_name(const struct choices *choices, size_t index)
{
    return *(const char *const *)((const char *)choices->first + index * choices->stride);
}

struct option_spec {
    const char *name;  /* without the dashes */
    const char *value; /* such as FILE, or NULL if it takes none */
    const char *help;
    char letter;

    /* What the value must be, if anything. */
    struct choices choices;
    struct {
        const char *what; /* such as "a number of seconds" */
        double least, most;
        bool has_fraction;
    } number;
    bool takes_all; /* the word `all` will do too */
    bool is_list;   /* of such values, with commas between them */
    bool may_be_empty, may_repeat;
};

/* A list of options is an array of pointers that ends in NULL. */
#define OPTIONS(...) ((const struct option_spec *const[]){__VA_ARGS__, NULL})

/* --help, which every list has without naming it. */
extern const struct option_spec help_option;

/* One use of an option, or one item of its list. */
struct argument {
    const struct option_spec *option;
    const char *text; /* empty if it takes no value */
    bool is_all;
    size_t choice;
    double number;
};

/* Texts may be borrowed from the words. */
struct arguments {
    VEC(struct argument) options;
    char **operands; /* ends in NULL */
    size_t operand_count;
    struct arena arena;
};

enum option_order {
    OPTIONS_ANYWHERE, /* up to a `--` */
    OPTIONS_FIRST,    /* the first operand ends them too */
    OPTIONS_FOREIGN,  /* all words are operands, for another program, unless --help stands alone */
};

/* Reading ends at --help. Release `out` whether or not it fails. */
bool arguments_parse(const struct option_spec *const *options, enum option_order order,
                     const char *const *words, size_t count, struct arguments *out,
                     struct error *err);
void arguments_deinit(struct arguments *arguments);

/* The first use of the option on the command line, or NULL. */
const struct argument *arguments_find(const struct arguments *arguments,
                                      const struct option_spec *option);

static inline bool arguments_have(const struct arguments *arguments,
                                  const struct option_spec *option)
{
    return arguments_find(arguments, option) != NULL;
}

/* The option's value, or NULL if the option is not given. */
static inline const char *arguments_text(const struct arguments *arguments,
                                         const struct option_spec *option)
{
    const struct argument *given = arguments_find(arguments, option);
    return given ? given->text : NULL;
}

/* The first choice is the default. */
static inline size_t arguments_choice(const struct arguments *arguments,
                                      const struct option_spec *option)
{
    const struct argument *given = arguments_find(arguments, option);
    return given ? given->choice : 0;
}

/* `all` counts as the most that the option allows. */
static inline double arguments_number(const struct arguments *arguments,
                                      const struct option_spec *option, double otherwise)
{
    const struct argument *given = arguments_find(arguments, option);
    return given ? given->number : otherwise;
}

/* The option that `word` names, as `--name`, `--name=VALUE` or `-l`, or NULL. */
const struct option_spec *options_find(const struct option_spec *const *options, const char *word);

/* "-o, --output DIR" */
void option_write_label(const struct option_spec *option, struct buffer *out);
/* Appends the help of the option, with the choices if they are few. */
void option_write_help(const struct option_spec *option, struct buffer *out);
/* Both for each option, in two columns. */
void options_write_table(const struct option_spec *const *options, struct buffer *out);
