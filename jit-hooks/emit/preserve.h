/* What the assembly in preserve_x86_64.S and preserve_aarch64.S reads. preserve.c checks each offset. */
#ifndef JIT_HOOKS_EMIT_PRESERVE_H
#define JIT_HOOKS_EMIT_PRESERVE_H

#define THREAD_COUNTERS 0
#define THREAD_LIMIT 16
#define THREAD_SHARED 28
#define HOST_ISSUED 4

#endif
