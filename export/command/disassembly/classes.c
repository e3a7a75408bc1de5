/* The names by which users know the classes of instructions. */
#include "export/command/disassembly/classes.h"

const char *const class_names[CLASSES + 1] = {
    [CLASS_UNKNOWN] = "unknown",       [CLASS_ATOMIC] = "atomic", [CLASS_CALL] = "call",
    [CLASS_BRANCH] = "branch",         [CLASS_VECTOR] = "vector", [CLASS_FLOAT] = "float",
    [CLASS_STACK] = "stack",           [CLASS_STORE] = "store",   [CLASS_LOAD] = "load",
    [CLASS_ARITHMETIC] = "arithmetic", [CLASS_OTHER] = "other",   [CLASS_CONDITIONAL] = "conditional",
    [CLASS_INDIRECT] = "indirect",     [CLASS_RETURN] = "return",
};
