/* How an emitted hook of <iprof/calls.h> tells the library what it wants: by one word on the stack. */
#ifndef JIT_HOOKS_EMIT_STACK_REQUEST_H
#define JIT_HOOKS_EMIT_STACK_REQUEST_H

#include <stdbool.h>
#include <stdint.h>

/* No method has these ids. */
enum {
    STACK_LEAVE = 1,
    STACK_RESUME
};

struct stack_request {
    uint32_t method; /* To enter, or one of the above. */
    int32_t frame;   /* From this structure's address. */
};

/* Handles the usual case, or does nothing and returns false. It changes no vector register. */
bool stack_request_try(const struct stack_request *request);

void stack_request_run(const struct stack_request *request);

#endif
