/* runtime_async.h: the two forms in which .NET 11 compiles a method that returns a task.
 *
 * One form returns the task, and has the method's plain symbol. The other, its "async variant",
 * takes a continuation and returns the task's result. If the method is marked as runtime async, the
 * variant is made from its IL, and the plain form is a thunk that calls the variant. If it is not,
 * both are made from its IL. */
#pragma once

#include "metadata/type.h"

enum async_form {
    ASYNC_NOT,        /* ordinary code, which includes a state machine's */
    ASYNC_BODY,       /* takes a continuation */
    ASYNC_TASK_THUNK, /* calls the body, and wraps what comes of it in a task */
};

enum async_form runtime_async_form(struct assembly_set *set, const struct ecma_method *method);

/* True for the variant of a method that is not marked. It may hand its callee's continuation to its
 * caller without adding one of its own, and an exception then gets no frame for it. */
bool runtime_async_may_forward(const struct ecma_method *method);
