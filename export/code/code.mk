# Everything that looks inside machine code belongs to the command, so that libiprof never needs Capstone.

COMMAND_ONLY  += $(wildcard export/code/*.c export/code/*/*.c)
COMMAND_NEEDS += capstone
COMMAND_LIBS  += $(shell $(PKG_CONFIG) --libs capstone 2>/dev/null)
