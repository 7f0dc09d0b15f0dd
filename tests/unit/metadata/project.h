/* project.h: a temporary folder with a response file that names app.dll, lib.dll and app.mstat. */
#pragma once

#include "metadata/catalog.h"
#include "tests/unit/metadata/writer.h"
#include "tests/unit/unit.h"

struct project {
    char folder[256];
    struct catalog *catalog;
    struct error err;
};

int project_setup(void **state);
int project_teardown(void **state);
#define PROJECT_TEST(test) cmocka_unit_test_setup_teardown(test, project_setup, project_teardown)

/* All files get the same date. The second releases the contents. */
void project_write(struct project *project, const char *name, struct bytes contents);
void project_save(struct project *project, const char *name, struct buffer contents);
/* Opens the catalog afresh. */
bool project_open(struct project *project);

/* The full name, or "?". */
const char *project_type(struct project *project, const char *mangled);
const char *project_method(struct project *project, const char *symbol);
/* Asserts that the catalog's status is an error with these words in it. */
void project_expect(struct project *project, enum error_kind kind, const char *words);
