/* Scripts that begin with "#!", read as the kernel reads them. */
#ifndef EXPORT_BASE_SCRIPT_H
#define EXPORT_BASE_SCRIPT_H

enum {
    SCRIPT_LINE_BYTES = 256,
    SCRIPT_DEPTH = 5 /* An interpreter may be a script too. */
};

struct script {
    char interpreter[SCRIPT_LINE_BYTES];
    char argument[SCRIPT_LINE_BYTES]; /* All the rest of the line, or "". */
};

/*
 * Fills in an item for `path` if it is a script, another if its interpreter is, and so on. Returns how many,
 * or -1 with errno set if one of these files cannot be read and executed.
 */
int script_resolve(const char *path, struct script scripts[SCRIPT_DEPTH]);

#endif
