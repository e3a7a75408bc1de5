/*
 * iprof_embed.h: exact execution counts for VMs, JITs and simulators, in one file to copy into your sources.
 * SPDX-License-Identifier: Apache-2.0
 *
 * Include it in place of the <iprof/...> headers. In one source file of each executable or shared library:
 *
 *     #define IPROF_IMPLEMENTATION
 *     #include "iprof_embed.h"
 *
 * There is nothing to link. With IPROF=1, or at iprof_configure("IPROF", "1"), it loads libiprof.so.1. If
 * that fails, one line on stderr says why and the VM runs on. Until the library is loaded, and on any system
 * but Linux on x86-64 or AArch64, every id is 0 and every function does nothing.
 *
 * iprof's build makes this file from its public headers, so do not edit a copy.
 */
#ifndef IPROF_EMBED_H
#define IPROF_EMBED_H

#ifdef IPROF_IPROF_H
#error "Include iprof_embed.h before any <iprof/...> header."
#endif

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if !defined(__linux__) || defined(__ANDROID__) || !defined(__GNUC__) || !defined(__LP64__) || \
    !(defined(__x86_64__) || defined(__aarch64__))
#undef IPROF_DISABLE
#define IPROF_DISABLE 1
#endif

/* IPROF_EXTERN gives each function a symbol, for a VM in another language that compiles this file alone. */
#if defined(IPROF_EXTERN) && defined(__ELF__)
#define IPROF_STUB __attribute__((visibility("hidden")))
#elif defined(IPROF_EXTERN)
#define IPROF_STUB
#else
#define IPROF_STUB static inline
#endif

#if defined(__GNUC__) || defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wunused-function"
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* @LIST */

#ifdef IPROF_DISABLE
#define IPROF_FORWARD(name, arguments)
#define IPROF_FORWARD_VOID(name, arguments)
#define IPROF_FREEZE()
#else
#include "jit-hooks/embed/forward.h"
#endif

/* @HEADERS */

#ifdef __cplusplus
}
#endif

#if defined(__GNUC__) || defined(__clang__)
#pragma GCC diagnostic pop
#endif

#endif

#if defined(IPROF_IMPLEMENTATION) && !defined(IPROF_DISABLE) && !defined(IPROF_EMBED_IMPLEMENTED)
#define IPROF_EMBED_IMPLEMENTED
#include "jit-hooks/embed/loader.h"
#endif
