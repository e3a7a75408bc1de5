/* What the files that implement registration share. The caller holds LOCK_REGISTRY, unless a function says
 * not. */
#ifndef RUNTIME_REGISTRY_RECORDS_H
#define RUNTIME_REGISTRY_RECORDS_H

#include "runtime/host/guard.h"
#include "runtime/registry/log.h"
#include "runtime/registry/registry.h"

/* In place of a counter's kind: the id is a method's own. */
#define OF_METHOD COUNTER_UNUSED

/* A text and its NUL. Very long ones are cut. */
struct payload text_payload(const char *text);

/* Logs a record about a method, or about none if that is 0. On failure the profile is marked incomplete. */
bool record_append(iprof_method_id method, struct log_record record, struct payload payload);

/* The live method that `id` is or belongs to, if `id` is of that kind; otherwise 0. */
iprof_method_id record_owner(uint32_t id, enum counter_kind kind);

/* The start of a call about `id`, given its guard. Returns record_owner(), and reports the call if that is 0.
 */
iprof_method_id record_begin(const struct guard *guard, const char *call, uint32_t id,
                             enum counter_kind kind);

/* Checks a callee or target. A method's id then stays in the log for as long as the code that names it. */
bool record_hold_callee(const char *call, uint32_t callee);

/* Reports a call whose arguments are wrong, and returns 0. */
uint32_t record_reject(const char *call);

/* Issues a counter for a method, and logs `record` with its id. Returns 0 on failure. */
uint32_t record_new_counter(iprof_method_id method, enum counter_kind kind, uint32_t instructions,
                            struct log_record record);

/* Each takes the lock itself, and logs a record about `id`, which must be of that kind or 0. */
void record_about(const char *call, uint32_t id, enum counter_kind kind, struct log_record record,
                  struct payload payload);

static inline void record_text(const char *call, uint32_t id, enum counter_kind kind, enum log_type type,
                               const char *text)
{
    if (id && text)
        record_about(call, id, kind, (struct log_record){.type = type}, text_payload(text));
}

static inline void record_number(const char *call, uint32_t id, enum counter_kind kind, enum log_type type,
                                 uint64_t number)
{
    record_about(call, id, kind,
                 (struct log_record){type, .a = (uint32_t)number, .b = (uint32_t)(number >> 32)},
                 (struct payload){0});
}

#endif
