/*
 * The blocks of methods that are tagged "emulated".
 *
 * An emulator meets a function piecemeal. Its blocks end at a branch but not at a branch's target, so they
 * overlap, and which there are depends on the input. Their first is an empty one that counts entries.
 *
 * Code with no name has a compilation for each block, whose offset is the low half of its address. If a JIT
 * names such code after it ran, the block's source says so as a perf map would: "ADDRESS SIZE NAME".
 */
#ifndef EXPORT_PROFILE_EMULATED_EMULATED_H
#define EXPORT_PROFILE_EMULATED_EMULATED_H

#include "export/profile/model/profile.h"

#define ANONYMOUS_METHOD "[anonymous]"

static inline bool method_is_emulated(const struct profile *profile, uint32_t method)
{
    return strcmp(profile_text(profile, profile->methods.at[method].tags), "emulated") == 0;
}

static inline bool profile_is_emulated(const struct profile *profile)
{
    return profile->shapes.count &&
           !array_any(shape, &profile->shapes, !method_is_emulated(profile, shape->method));
}

/*
 * Cuts them into basic blocks, in order of offset, so that each instruction is in one. A method's shapes
 * become one for each bytecode size, which tells a JIT's versions apart. The empty block
 * stays only where a loop goes back to the function's start. Call it again after a merge.
 *
 * False if memory ran out. The profile can then only be freed.
 */
bool emulated_cut_blocks(struct profile *profile);

#endif
