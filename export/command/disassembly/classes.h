/* What instructions do, in words that hold for every instruction set. */
#ifndef EXPORT_COMMAND_DISASSEMBLY_CLASSES_H
#define EXPORT_COMMAND_DISASSEMBLY_CLASSES_H

/* An instruction may be in several. The first that it is in is its main class. */
enum instruction_class {
    CLASS_UNKNOWN,
    CLASS_ATOMIC,
    CLASS_CALL,
    CLASS_BRANCH,
    CLASS_VECTOR,
    CLASS_FLOAT,
    CLASS_STACK,
    CLASS_STORE,
    CLASS_LOAD,
    CLASS_ARITHMETIC,
    CLASS_OTHER, /* In none of the above. */
    MAIN_CLASSES,

    /* These refine the others, so none is ever a main class. */
    CLASS_CONDITIONAL = MAIN_CLASSES,
    CLASS_INDIRECT,
    CLASS_RETURN,
    CLASSES
};

/* Ends with NULL. */
extern const char *const class_names[CLASSES + 1];

#endif
