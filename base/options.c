#include "base/options.h"

#include "base/nearest.h"
#include "base/paragraph.h"
#include "base/text.h"

const struct option_spec help_option = {"help", NULL, "show this help", 'h'};

struct reader {
    const struct option_spec *const *options;
    const char *const *next, *const *end;
    struct arguments *out;
    struct error *err;
};

static bool is_named(const struct option_spec *option, const char *word)
{
    if (word[0] != '-')
        return false;
    if (word[1] != '-')
        return option->letter && word[1] == option->letter;
    const char *rest = text_after(word + 2, option->name);
    return rest && (!*rest || *rest == '=');
}

const struct option_spec *options_find(const struct option_spec *const *options, const char *word)
{
    for (; options && *options; options++)
        if (is_named(*options, word))
            return *options;
    return is_named(&help_option, word) ? &help_option : NULL;
}

/* `typed` is the whole word, and `word` the part of it that is unknown. */
static bool refuse_option(struct reader *r, const char *typed, const char *word)
{
    const char *name = typed + strspn(typed, "-");
    struct nearest nearest = {arena_strndup(&r->out->arena, name, strcspn(name, "="))};
    for (const struct option_spec *const *option = r->options; option && *option; option++)
        nearest_consider(&nearest, (*option)->name);
    nearest_consider(&nearest, help_option.name);
    int length = (int)strcspn(word, "=");
    if (nearest.best)
        return fail(r->err, ERR_MALFORMED, "unknown option %.*s; did you mean --%s?", length, word,
                    nearest.best);
    return fail(r->err, ERR_MALFORMED, "unknown option %.*s", length, word);
}

static void write_choices(const struct choices *choices, struct buffer *out)
{
    for (size_t i = 0; i < choices->count; i++) {
        buffer_text(out, !i ? "" : i + 1 < choices->count ? ", " : " or ");
        buffer_text(out, choices_name(choices, i));
    }
}

static bool refuse_value(struct reader *r, const struct argument *argument)
{
    const struct option_spec *option = argument->option;
    struct buffer text = {0};
    buffer_printf(&text, "--%s needs ", option->name);
    if (option->number.what)
        buffer_text(&text, option->number.what);
    else if (option->choices.count > CHOICES_FEW)
        buffer_printf(&text, "a known %s", option->value);
    else
        write_choices(&option->choices, &text);
    if (option->number.what && option->number.most < INT32_MAX)
        buffer_printf(&text, " from %g to %g", option->number.least, option->number.most);
    buffer_printf(&text, "%s, not \"%s\"", option->takes_all ? " or `all`" : "", argument->text);

    struct nearest nearest = {argument->text};
    for (size_t i = 0; i < option->choices.count; i++)
        nearest_consider(&nearest, choices_name(&option->choices, i));
    if (nearest.best)
        buffer_printf(&text, "; did you mean %s?", nearest.best);
    error_set(r->err, ERR_MALFORMED, "%s", buffer_cstring(&text));
    buffer_deinit(&text);
    return false;
}

/* False if the text is not what the option needs. */
static bool interpret(struct argument *argument)
{
    const struct option_spec *option = argument->option;
    const char *text = argument->text;
    if (option->takes_all && text_equal(text, "all")) {
        argument->is_all = true;
        argument->number = option->number.most;
        return true;
    }
    if (option->number.what) {
        char *end;
        argument->number = strtod(text, &end);
        const char *allowed = option->number.has_fraction ? "0123456789." : "0123456789";
        return !*end && strspn(text, allowed) == strlen(text) &&
               argument->number >= option->number.least && argument->number <= option->number.most;
    }
    for (; argument->choice < option->choices.count; argument->choice++)
        if (text_equal(choices_name(&option->choices, argument->choice), text))
            return true;
    return !option->choices.count;
}

static bool add(struct reader *r, const struct option_spec *option, const char *text)
{
    if (option->value && !option->may_repeat && !option->is_list && arguments_have(r->out, option))
        return fail(r->err, ERR_MALFORMED, "--%s is given twice", option->name);
    char *rest = arena_strdup(&r->out->arena, text);
    for (const char *item; (item = strsep(&rest, option->is_list ? "," : ""));) {
        struct argument argument = {option, item + strspn(item, option->is_list ? " " : "")};
        if (!interpret(&argument))
            return refuse_value(r, &argument);
        argument.text = option->is_list ? argument.text : text;
        vec_push(&r->out->options, argument);
    }
    return true;
}

/* `value` is what stands in the option's own word, or NULL. */
static bool take(struct reader *r, const struct option_spec *option, const char *value)
{
    if (!option->value)
        return value ? fail(r->err, ERR_MALFORMED, "--%s takes no value", option->name)
                     : add(r, option, "");
    if (!value && r->next < r->end && !text_after(*r->next, "--"))
        value = *r->next++;
    if (!value || (!*value && !option->may_be_empty))
        return fail(r->err, ERR_MALFORMED, "--%s needs a value", option->name);
    return add(r, option, value);
}

static bool take_name(struct reader *r, const char *word)
{
    const struct option_spec *option = options_find(r->options, word);
    const char *equals = strchr(word, '=');
    return option ? take(r, option, equals ? equals + 1 : NULL) : refuse_option(r, word, word);
}

/* As in `-v`, `-vo DIR` and `-p4711`. A name with one dash, as in `-plumbing`, is a mistake. */
static bool take_letters(struct reader *r, const char *word)
{
    if (options_find(r->options, arena_printf(&r->out->arena, "-%s", word)))
        return refuse_option(r, word, word);
    for (const char *letter = word + 1; *letter; letter++) {
        const struct option_spec *option = options_find(r->options, (char[]){'-', *letter, 0});
        if (!option)
            return refuse_option(r, word, word);
        if (option->value)
            return take(r, option, letter[1] ? letter + 1 : NULL);
        if (!take(r, option, NULL))
            return false;
    }
    return true;
}

bool arguments_parse(const struct option_spec *const *options, enum option_order order,
                     const char *const *words, size_t count, struct arguments *out,
                     struct error *err)
{
    *out = (struct arguments){0};
    out->operands = arena_array(&out->arena, char *, count + 1);
    struct reader r = {options, words, words + count, out, err};
    bool has_ended = order == OPTIONS_FOREIGN &&
                     !(count == 1 && (text_equal(*words, "--help") || text_equal(*words, "-h")));
    while (r.next < r.end) {
        const char *word = *r.next++;
        if (has_ended || word[0] != '-' || !word[1]) {
            out->operands[out->operand_count++] = (char *)word;
            has_ended |= order == OPTIONS_FIRST;
        } else if (text_equal(word, "--")) {
            has_ended = true;
        } else if (!(word[1] == '-' ? take_name(&r, word) : take_letters(&r, word))) {
            return false;
        } else if (vec_last(&out->options)->option == &help_option) {
            break;
        }
    }
    return true;
}

void arguments_deinit(struct arguments *arguments)
{
    vec_deinit(&arguments->options);
    arena_deinit(&arguments->arena);
}

const struct argument *arguments_find(const struct arguments *arguments,
                                      const struct option_spec *option)
{
    vec_each (argument, &arguments->options)
        if (argument->option == option)
            return argument;
    return NULL;
}

void option_write_label(const struct option_spec *option, struct buffer *out)
{
    if (option->letter)
        buffer_printf(out, "-%c, ", option->letter);
    buffer_printf(out, "--%s", option->name);
    if (option->value)
        buffer_printf(out, " %s%s%s", option->value, option->takes_all ? "|all" : "",
                      option->is_list ? ",..." : "");
}

void option_write_help(const struct option_spec *option, struct buffer *out)
{
    if (option->choices.count && option->choices.count <= CHOICES_FEW) {
        write_choices(&option->choices, out);
        buffer_text(out, "; ");
    }
    buffer_text(out, option->help);
    buffer_text(out, option->may_repeat ? "; may be repeated" : "");
}

void options_write_table(const struct option_spec *const *options, struct buffer *out)
{
    enum { HELP_COLUMN = 24 };
    for (; *options; options++) {
        struct buffer label = {0}, help = {0};
        option_write_label(*options, &label);
        option_write_help(*options, &help);
        paragraph_add_row(out, buffer_cstring(&label), HELP_COLUMN, buffer_cstring(&help));
        buffer_deinit(&label);
        buffer_deinit(&help);
    }
}
