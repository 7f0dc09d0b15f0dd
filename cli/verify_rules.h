/* verify_rules.h: the table of rules, in words. Each function writes to standard output. */
#pragma once

#include "verifier/rules.h"

/* The ids, by group, for the help. */
void verify_list_rules(void);
void verify_explain_rule(const struct rule *rule);
/* The reference page, docs/rules.md. */
void verify_explain_all(void);
