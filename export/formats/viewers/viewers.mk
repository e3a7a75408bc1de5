# Formats that other tools read. Only the command writes them.

PPROF_CODE := $(BUILD)/generated/pprof.pb-c

COMMAND_ONLY  += $(wildcard export/formats/viewers/*.c)
COMMAND_NEEDS += zlib libelf libprotobuf-c
COMMAND_LIBS  += $(PPROF_CODE).o -lz -lelf -lprotobuf-c
GENERATED     += $(PPROF_CODE).h

$(PPROF_CODE).h: export/formats/viewers/pprof.proto
	@mkdir -p $(@D)
	protoc-c --proto_path=$(<D) --c_out=$(@D) $<

$(call objects,export/formats/viewers/pprof.c): $(PPROF_CODE).h $(PPROF_CODE).o

$(PPROF_CODE).o: $(PPROF_CODE).h
	$(COMPILE) -c $(PPROF_CODE).c -o $@
