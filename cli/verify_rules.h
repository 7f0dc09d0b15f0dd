/* verify_rules.h: the table of rules, in words. The explanations go to standard output. */
#pragma once

#include "verifier/rules.h"

void verify_explain_rule(const struct rule *rule);
/* One sentence on whether `aotsym fix` repairs the defect. */
const char *verify_remedy_sentence(const struct rule *rule);
/* The reference page, docs/rules.md. */
void verify_explain_all(void);
