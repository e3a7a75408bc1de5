/* This file is compiled to use only general registers; see library.mk. */
#include "jit-hooks/emit/stack_request.h"

#include <iprof/calls_inline.h>

static uintptr_t frame_of(const struct stack_request *request)
{
    return (uintptr_t)request + (uintptr_t)(intptr_t)request->frame;
}

bool stack_request_try(const struct stack_request *request)
{
    if (request->method == STACK_LEAVE)
        return iprof_stack_try_leave(frame_of(request));
    return iprof_stack_try_enter(request->method, frame_of(request));
}

void stack_request_run(const struct stack_request *request)
{
    if (request->method == STACK_LEAVE)
        iprof_method_leave(frame_of(request));
    else if (request->method == STACK_RESUME)
        iprof_method_resume(frame_of(request));
    else
        iprof_method_enter(request->method, frame_of(request));
}
