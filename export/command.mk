# The iprof command. It links export/ alone, so IPROF=1 never profiles the command itself.

COMMAND_ARCHIVE := $(BUILD)/obj/command.a
COMMAND_OBJECTS := $(call objects,$(sort $(filter export/cli/% $(COMMAND_ONLY),$(EXPORT_SOURCES))))

ifeq ($(call have,ck $(COMMAND_NEEDS)),yes)
PRODUCTS += $(COMMAND)
else
PRODUCTS += no-command
.PHONY: no-command
no-command:
	@echo "The iprof command is left out: it needs $(strip $(COMMAND_NEEDS)). Run 'make deps'."
endif

$(COMMAND_ARCHIVE): $(filter-out %/cli/main.o,$(COMMAND_OBJECTS))
	rm -f $@
	$(AR) qcs $@ $^

$(COMMAND): $(COMMAND_OBJECTS) $(EXPORT_ARCHIVE)
	@mkdir -p $(@D)
	$(LINK) $^ $(COMMAND_LIBS) $(LIBRARY_LIBS) -lm -o $@
