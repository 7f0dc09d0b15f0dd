#include <stdlib.h>

#include "metadata/origin.h"
#include "tests/unit/unit.h"

static void packages_and_packs_are_not_the_programs_own(void **state)
{
    (void)state;
    static const struct {
        const char *path;
        bool is_own;
    } cases[] = {
        {"origin/shop/Lib/bin/Lib.dll", true},
        {"origin/shop/packs/Boxes/bin/Boxes.dll", true},
        {"origin/nuget/json/1.0/lib/net8.0/Json.dll", false},
        {"origin/dotnet/packs/Runtime/8.0/lib/System.dll", false},
    };
    assert_int_equal(system("mkdir -p origin/dotnet/host/fxr origin/dotnet/packs origin/shop/packs "
                            "origin/nuget/json/1.0 && touch origin/nuget/json/1.0/.nupkg.metadata"),
                     0);
    struct assembly_set set = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assembly_set_add(&set, cases[i].path, false);
    origin_mark_own(&set);
    assert_int_equal(system("rm -r origin"), 0);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(set.assemblies.items[i]->is_own, cases[i].is_own);
    assembly_set_close(&set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(packages_and_packs_are_not_the_programs_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
