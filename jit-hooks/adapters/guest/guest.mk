# What the QEMU and Unicorn adapters share. Each links it into its own library.

GUEST_OBJECTS := $(call objects,$(wildcard jit-hooks/adapters/guest/*.c) $(addprefix export/base/,array.c hash.c lookup.c))
GUEST_NEEDS   := libelf ck
GUEST_LIBS    := -L$(BUILD)/lib -liprof -lelf -lck -Wl,-rpath,'$$ORIGIN',-z,nodelete
