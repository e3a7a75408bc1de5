/*
 * A VM that does what stdin says, one word after another:
 *   method NAME INSTRUCTIONS   registers the next method (from 0), with one block; %XX in NAME is a byte
 *   helper NAME                registers the next one as a helper
 *   at MODULE HEX-ADDRESS      says where the last method is in an ELF file
 *   tier TIER                  sets the last method's tier
 *   run M TIMES                runs method M, called from the method that is open
 *   open M ... close           runs method M once, around other runs
 *   inexact REASON
 */
#include <iprof/calls.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST = 64
};

static iprof_method_id methods[MOST];
static iprof_block_id blocks[MOST], callers[MOST];
static unsigned count, depth;

static char *word(void)
{
    static char text[4096];
    char *to = text;

    if (scanf("%4095s", text) != 1)
        return NULL;
    for (const char *from = text; *from; to++) {
        bool escaped = *from == '%';

        *to = (char)(escaped ? strtol((char[]){from[1], from[2], 0}, NULL, 16) : *from);
        from += escaped ? 3 : 1;
    }
    *to = 0;
    return text;
}

static unsigned long long number(int base)
{
    const char *text = word();

    return text ? strtoull(text, NULL, base) : 0;
}

static void open_method(unsigned long long method)
{
    if (depth)
        iprof_call_indirect(callers[depth], methods[method]);
    callers[++depth] = blocks[method];
    if (blocks[method])
        iprof_method_enter(methods[method], MOST - depth);
    iprof_block_enter(blocks[method]);
}

static void close_method(void)
{
    if (callers[depth])
        iprof_method_leave(MOST - depth);
    depth--;
}

static void run(unsigned long long method)
{
    for (unsigned long long times = number(10); times; times--) {
        open_method(method);
        close_method();
    }
}

int main(void)
{
    for (const char *verb; (verb = word());)
        if (strcmp(verb, "method") == 0) {
            methods[count] = iprof_method_register(word());
            blocks[count] = iprof_block_register(methods[count], (uint32_t)number(10));
            count++;
        } else if (strcmp(verb, "helper") == 0) {
            methods[count++] = iprof_helper_register(word());
        } else if (strcmp(verb, "at") == 0 && count) {
            iprof_method_set_module(methods[count - 1], word());
            iprof_method_set_file_address(methods[count - 1], number(16));
        } else if (strcmp(verb, "tier") == 0 && count) {
            iprof_method_set_tier(methods[count - 1], word());
        } else if (strcmp(verb, "run") == 0) {
            run(number(10));
        } else if (strcmp(verb, "open") == 0) {
            open_method(number(10));
        } else if (strcmp(verb, "close") == 0 && depth) {
            close_method();
        } else if (strcmp(verb, "inexact") == 0) {
            iprof_mark_inexact(word());
        } else {
            return 1;
        }
    return 0;
}
