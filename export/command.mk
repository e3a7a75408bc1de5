# The iprof command. It links export/ alone, so IPROF=1 never profiles the command itself.

PPROF_SCHEMA := $(shell find export/command -name pprof.proto)
PPROF_CODE   := $(BUILD)/generated/pprof.pb-c

COMMAND_OBJECTS := $(call objects,$(call sources,export/command))
COMMAND_NEEDS   := capstone libprotobuf-c zlib
COMMAND_LIBS    := -lz -lprotobuf-c -liberty $(shell $(PKG_CONFIG) --libs capstone 2>/dev/null) $(LIBRARY_LIBS) -lm
COMMAND_LACKS   := $(strip $(foreach name,$(COMMAND_NEEDS),$(if $(call have,$(name)),,$(name))) \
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

$(COMMAND): $(COMMAND_OBJECTS) $(PPROF_CODE).o $(EXPORT_OBJECTS)
	$(LINK) $^ $(COMMAND_LIBS) -o $@

$(PPROF_CODE).h: $(PPROF_SCHEMA)
	$(call step,GEN) protoc-c --proto_path=$(<D) --c_out=$(@D) $<

$(PPROF_CODE).o: $(PPROF_CODE).h
	$(COMPILE) -c $(PPROF_CODE).c -o $@

$(call objects,$(call sources,$(dir $(PPROF_SCHEMA)))): $(PPROF_CODE).h
