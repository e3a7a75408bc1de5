COMMAND_ONLY += $(wildcard export/live/*.c)
