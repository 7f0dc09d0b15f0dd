/* ask_catalog [RSP]: puts the questions on standard input to a catalog, one to a line.
 *
 *     function SIZE SYMBOL    adds to the program's functions
 *     check                   checks the inputs against those
 *     binary PATH             checks them against a binary
 *     about | type NAME | method SYMBOL | source SYMBOL
 *
 * Each of the last four is answered with a line of JSON. An error ends the run with exit code 1. */
#include <inttypes.h>
#include <stdio.h>

#include "base/mapping.h"
#include "base/text.h"
#include "base/vec.h"
#include "metadata/catalog.h"

struct session {
    struct catalog *catalog;
    VEC(struct code_symbol) functions;
    struct arena arena;
};

static void put_string(const char *before, const char *text)
{
    printf("%s\"", before);
    for (size_t plain; *text; text += plain + (text[plain] != '\0')) {
        plain = strcspn(text, "\"\\");
        fwrite(text, 1, plain, stdout);
        if (text[plain])
            printf("\\%c", text[plain]);
    }
    putchar('"');
}

static void put_type(const struct managed_type *type)
{
    if (!type) {
        printf("null");
        return;
    }
    put_string("{\"name\":", type->name);
    put_string(",\"full_name\":", type->full_name);
    put_string(",\"space\":", type->space);
    put_string(",\"assembly\":", type->assembly);
    fputs(",\"enclosing\":", stdout);
    put_type(type->enclosing);
    putchar('}');
}

static void put_method(const struct managed_method *method)
{
    if (!method) {
        printf("null");
        return;
    }
    put_string("{\"name\":", method->name);
    put_string(",\"full_name\":", method->full_name);
    put_string(",\"from_type\":", method->full_name + method->type_pos);
    put_string(",\"from_member\":", method->full_name + method->member_pos);
    put_string(",\"signature\":", method->full_name + method->signature_pos);
    put_string(",\"owner\":", method->owner->full_name);
    put_string(",\"assembly\":", method->assembly);
    printf(",\"is_stub\":%d}", method->is_stub);
}

static void put_source(const struct method_source *source)
{
    if (!source) {
        printf("null");
        return;
    }
    printf("{\"il_size\":%zu,\"parameters\":[", source->il.size);
    for (size_t i = 0; i < source->parameter_count; i++)
        put_string(i ? "," : "", source->parameters[i]);
    printf("],\"points\":[");
    for (size_t i = 0; i < source->point_count; i++) {
        printf("%s[%u,%u", i ? "," : "", source->points[i].il_offset, source->points[i].line);
        put_string(",", source->points[i].document);
        putchar(']');
    }
    printf("],\"locals\":[");
    for (size_t i = 0; i < source->local_count; i++) {
        const struct source_local *local = &source->locals[i];
        printf("%s[%d,%u,%u,%u", i ? "," : "", local->is_hoisted, local->slot, local->il_start,
               local->il_end);
        put_string(",", local->name);
        putchar(']');
    }
    printf("]}");
}

static bool check_binary(struct catalog *catalog, const char *path, struct error *err)
{
    struct mapping binary;
    bool ok = mapping_open(&binary, path, err) && catalog_check_binary(catalog, binary.bytes, err);
    mapping_close(&binary);
    return ok;
}

static bool answer(struct session *session, const char *question, struct error *err)
{
    struct catalog *catalog = session->catalog;
    const char *rest;
    if ((rest = text_after(question, "function "))) {
        char *name;
        uint64_t size = strtoull(rest, &name, 10);
        vec_push(&session->functions,
                 (struct code_symbol){arena_strdup(&session->arena, name + 1), size});
        return true;
    }
    if (text_equal(question, "check"))
        return catalog_check(catalog, session->functions.items, session->functions.count, err);
    if ((rest = text_after(question, "binary ")))
        return check_binary(catalog, rest, err);

    if ((rest = text_after(question, "type "))) {
        put_type(catalog_type(catalog, rest));
    } else if ((rest = text_after(question, "method "))) {
        put_method(catalog_method(catalog, rest));
    } else if ((rest = text_after(question, "source "))) {
        const struct managed_method *method = catalog_method(catalog, rest);
        put_source(method ? catalog_source(catalog, method) : NULL);
    } else if (text_equal(question, "about")) {
        put_string("{\"missing\":", catalog_missing(catalog) ? catalog_missing(catalog) : "");
        printf(",\"digest\":%" PRIu64 "}", catalog_digest(catalog));
    } else {
        return fail(err, ERR_UNSUPPORTED, "unknown question: %s", question);
    }
    putchar('\n');
    return true;
}

int main(int argc, char **argv)
{
    struct session session = {0};
    struct error err;
    char *line = NULL;
    size_t capacity = 0;

    bool ok = catalog_open(argc > 1 ? argv[1] : NULL, &session.catalog, &err);
    while (ok && getline(&line, &capacity, stdin) > 0) {
        line[strcspn(line, "\n")] = '\0';
        ok = answer(&session, line, &err);
    }
    ok = ok && catalog_status(session.catalog, &err);
    if (!ok)
        fprintf(stderr, "%s%s\n", err.kind == ERR_MISMATCH ? "mismatch: " : "", err.text);

    free(line);
    vec_deinit(&session.functions);
    arena_deinit(&session.arena);
    catalog_close(session.catalog);
    return !ok;
}
