#include "metadata/runtime_async.h"

#include "base/text.h"
#include "metadata/sharing.h"
#include "metadata/signature.h"

enum { METHOD_IMPL_ASYNC = 0x2000 }; /* System.Reflection.MethodImplAttributes */

static bool is_task(const struct ecma_type *type)
{
    static const char *const names[] = {"Task", "Task`1", "ValueTask", "ValueTask`1"};
    const struct definition *definition = type->definition;
    if (type->kind != ECMA_TYPE_NAMED || !text_equal(definition->space, "System.Threading.Tasks"))
        return false;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_equal(definition->name, names[i]))
            return true;
    return false;
}

static bool is_marked_async(const struct ecma_method *method)
{
    return method->row &&
           (ecma_number(&method_assembly(method)->ecma, MethodDef_ImplFlags, method->row) &
            METHOD_IMPL_ASYNC);
}

bool runtime_async_may_forward(const struct ecma_method *method)
{
    return method->is_async_variant && !is_marked_async(method);
}

enum async_form runtime_async_form(struct assembly_set *set, const struct ecma_method *method)
{
    if (method->is_async_variant)
        return ASYNC_BODY;
    if (!is_marked_async(method))
        return ASYNC_NOT;

    /* The core library's own helpers, such as AsyncHelpers.Await, return no task and have no
     * variant. A result of type T is no task, whatever stands for T, so none is put in for it. */
    struct assembly *assembly = method_assembly(method);
    struct ecma_method defined = *method;
    sharing_hide_differences(set, &defined, NULL);
    struct cursor blob = ecma_blob(&assembly->ecma, MethodDef_Signature, method->row);
    const struct ecma_type *signature = signature_method(set, assembly, blob, &defined);
    return signature && is_task(signature->parts[0]) ? ASYNC_TASK_THUNK : ASYNC_BODY;
}
