#include "cli/help/completion.h"

#include <stdio.h>

#include "base/text.h"
#include "cli/help/candidates.h"

#define SCRIPT(shell)                                                                              \
    extern const char shell##_script[];                                                            \
    __asm__(".pushsection .rodata\n" #shell "_script: .incbin \"" SCRIPTS "/aotsym." #shell "\"\n" \
            ".byte 0\n"                                                                            \
            ".popsection")

SCRIPT(bash);
SCRIPT(zsh);
SCRIPT(fish);

static const struct {
    const char *name, *script;
} shells[] = {{"bash", bash_script}, {"zsh", zsh_script}, {"fish", fish_script}};

static const struct option_spec candidates_option = {
    "candidates", NULL, "list what the last word could become; the scripts call this"};

static int run(const struct arguments *arguments)
{
    size_t count = arguments->operand_count;
    if (count && arguments_have(arguments, &candidates_option)) {
        candidates_print(arguments->operands, count);
        return EXIT_DONE;
    }
    for (size_t i = 0; count == 1 && i < COUNT_OF(shells); i++) {
        if (text_equal(shells[i].name, arguments->operands[0])) {
            fputs(shells[i].script, stdout);
            return EXIT_DONE;
        }
    }
    return command_misused(&completion_command, "give bash, zsh or fish");
}

const struct command completion_command = {
    .name = "aotsym completion",
    .summary = "print the script that completes these commands in a shell",
    .usages = USAGES("(bash | zsh | fish)", "--candidates -- WORD..."),
    .description = "`cmake --install` puts the scripts where shells look for them. Otherwise load "
                   "one in the shell's start-up file: `source <(aotsym completion bash)`, the same "
                   "for zsh after `compinit`, or `aotsym completion fish | source`.",
    .examples = EXAMPLES({"Complete in this bash", "source <(aotsym completion bash)"}),
    .options = OPTIONS(&candidates_option),
    .operands.choices = CHOICES_OF(shells, COUNT_OF(shells), name),
    .run = run,
};
