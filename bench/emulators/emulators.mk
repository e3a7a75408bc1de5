# make bench-emulators runs both of these. Each of the following picks a slice of the first:
#   EMULATED="aarch64/png thumb/sprintf"  THREADS="1 2"  REPEATS=3  QEMU=another-emulator

EMULATED ?= $(foreach isa,x86_64 aarch64 thumb,$(addprefix $(isa)/,png sprintf jpeg))
EMULATORS_BUILD := $(BUILD)/bench/emulators

BENCHES += emulators

$(EMULATORS_BUILD)/peer.so: bench/emulators/peer.c jit-hooks/adapters/qemu/qemu_plugin.h
	@mkdir -p $(@D)
	$(CC) $(SOURCE_FLAGS) -O2 -fPIC -shared $< -o $@

$(EMULATED:%=$(EMULATORS_BUILD)/%): bench/emulators/own_thread.c $(wildcard bench/programs/*.[ch])
	@mkdir -p $(@D)
	$(GUEST_CC_$(notdir $(@D))) -std=c11 -D_GNU_SOURCE -O2 -w -static -pthread -I. -idirafter /usr/share \
	    -idirafter /usr/include bench/programs/$(@F).c $< -Wl,--wrap=pthread_create,--wrap=pthread_join -lm -o $@

$(EMULATORS_BUILD)/firmware/%.elf: docs/examples/firmware/firmware.c
	@mkdir -p $(@D)
	$(FIRMWARE_CC) $(FIRMWARE_FLAGS) -DREADINGS=100000 $(if $(filter small,$*),-DSMALL_CRC) $< -o $@

$(BUILD)/bin/boards: $(call objects,bench/emulators/boards.c) $(BUILD)/lib/libiprof-unicorn.so
	@mkdir -p $(@D)
	$(LINK) $< $(USE_UNICORN) -o $@

.PHONY: bench-emulators-build bench-qemu bench-unicorn
bench-emulators-build: products $(EMULATORS_BUILD)/peer.so $(EMULATED:%=$(EMULATORS_BUILD)/%) $(BUILD)/bin/boards \
    $(EMULATORS_BUILD)/firmware/table.elf $(EMULATORS_BUILD)/firmware/small.elf

bench-emulators: bench-qemu bench-unicorn
bench-qemu: bench-emulators-build
	@BUILD=$(abspath $(BUILD)) bench/emulators/qemu $(EMULATED)
bench-unicorn: bench-emulators-build
	@BUILD=$(abspath $(BUILD)) bench/emulators/unicorn
