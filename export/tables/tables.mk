# The tables of decoded machine code belong to the command, as the decoder does.

COMMAND_ONLY += export/tables/machine.c
