COMMAND_ONLY  += $(wildcard export/formats/callgrind/*.c)
COMMAND_LIBS  += -lz
COMMAND_NEEDS += zlib
