# The demangler. Debian ships libiberty only as an archive, with no pkg-config file.

COMMAND_LIBS += -liberty
