# `iprof run --qemu` reads the guest's ELF header.
COMMAND_NEEDS += libelf
COMMAND_LIBS  += -lelf
