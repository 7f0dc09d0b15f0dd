/* verify_rules.h: the table of rules, in words. Each function writes to standard output. */
#pragma once

#include "verifier/rules.h"

void verify_explain_rule(const struct rule *rule);
/* The reference page, docs/rules.md. */
void verify_explain_all(void);
