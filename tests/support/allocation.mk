# For the TEST_LIBS of a test that uses allocation.h.

FAILING_ALLOCATOR := -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=reallocarray
