# The iprof command. It links export/ alone, so IPROF=1 never profiles the command itself.

COMMAND_ARCHIVE := $(BUILD)/obj/command.a
COMMAND_OBJECTS := $(call objects,$(sort $(shell find export/command -name '*.c')))

PPROF_CODE := $(BUILD)/generated/pprof.pb-c
COMMAND_NEEDS += capstone zlib libelf libprotobuf-c
COMMAND_LIBS  += $(PPROF_CODE).o -lz -lelf -lprotobuf-c -liberty $(shell $(PKG_CONFIG) --libs capstone 2>/dev/null)
GENERATED     += $(PPROF_CODE).h

$(PPROF_CODE).h: export/command/interchange/pprof.proto
	@mkdir -p $(@D)
	protoc-c --proto_path=$(<D) --c_out=$(@D) $<

$(call objects,export/command/interchange/pprof.c): $(PPROF_CODE).h $(PPROF_CODE).o

$(PPROF_CODE).o: $(PPROF_CODE).h
	$(COMPILE) -c $(PPROF_CODE).c -o $@

COMMAND_LACKS   := $(strip $(foreach name,$(sort $(COMMAND_NEEDS)),$(if $(call have,$(name)),,$(name))) \
                       $(if $(wildcard $(shell $(CC) -print-file-name=libiberty.a)),,libiberty) \
                       $(if $(shell command -v protoc-c),,protoc-c))

ifeq ($(COMMAND_LACKS),)
PRODUCTS += $(COMMAND)
else
PRODUCTS += no-command
.PHONY: no-command
no-command:
	@echo "The iprof command is left out: it needs $(COMMAND_LACKS). Run 'make deps'."
endif

$(COMMAND_ARCHIVE): $(filter-out %/cli/main.o,$(COMMAND_OBJECTS))
	rm -f $@
	$(AR) qcs $@ $^

$(COMMAND): $(COMMAND_OBJECTS) $(EXPORT_ARCHIVE)
	@mkdir -p $(@D)
	$(LINK) $^ $(COMMAND_LIBS) $(LIBRARY_LIBS) -lm -o $@
