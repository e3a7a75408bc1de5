# `make bench-NAME` runs the benchmark in the folder NAME, which prints ratios against a peer timed in the same run.

BENCHES := callgrind counters emulators export hooks jit jvm merge programs runtime scale time

.PHONY: bench $(BENCHES:%=bench-%)
bench:
	@for name in $(BENCHES); do $(MAKE) --no-print-directory bench-$$name || exit; done

$(BENCHES:%=bench-%): export BUILD := $(BUILD)
$(BENCHES:%=bench-%): export PATH := $(abspath $(BUILD))/bin:$(PATH)
$(BENCHES:%=bench-%): products

# bench-callgrind

bench-callgrind: $(BUILD)/bench/cc1.callgrind
	bench/callgrind/run.sh $<

# GCC's compiler proper, at work on one of zlib's examples.
$(BUILD)/bench/cc1.callgrind:
	@mkdir -p $(@D)
	gcc -E /usr/share/doc/zlib1g-dev/examples/gzlog.c -o $(@D)/gzlog.i
	valgrind -q --tool=callgrind --dump-instr=yes --callgrind-out-file=$@ \
	    "$$(gcc -print-prog-name=cc1)" -quiet -O3 -g $(@D)/gzlog.i -o $(@D)/gzlog.s

# bench-counters

bench-counters: $(BUILD)/bin/bench-counters
	@bench/counters/run

$(BUILD)/bin/bench-counters: $(call objects,bench/counters/counters.c) $(COMMAND_ARCHIVE) $(EXPORT_ARCHIVE)
	$(LINK) $^ $(COMMAND_LIBS) -o $@

# bench-emulators runs bench-qemu, bench-qemu-programs and bench-unicorn. Each of these picks a slice of the first:
#   EMULATED="aarch64/png thumb/sprintf"  THREADS="1 2"  REPEATS=3  QEMU=another-emulator

EMULATED ?= $(foreach isa,x86_64 aarch64 thumb,$(addprefix $(isa)/,png sprintf jpeg))
EMULATORS_BUILD := $(BUILD)/bench/emulators

$(EMULATORS_BUILD)/peer.so: bench/emulators/peer.c $(QEMU_INTERFACE)
	$(call step,CC) $(CC) $(SOURCE_FLAGS) -O2 -fPIC -fvisibility=hidden -shared $(filter %.c,$^) -o $@

$(EMULATED:%=$(EMULATORS_BUILD)/%): bench/emulators/own_thread.c $(wildcard bench/programs/*.[ch])
	$(call step,CC) $(GUEST_CC_$(notdir $(@D))) -std=c11 -D_GNU_SOURCE -O2 -w -static -pthread -I. \
	    -idirafter /usr/share -idirafter /usr/include bench/programs/$(@F).c $< \
	    -Wl,--wrap=pthread_create,--wrap=pthread_join -lm -o $@

$(EMULATORS_BUILD)/firmware/%.elf: docs/examples/firmware/firmware.c
	$(call step,CC) $(FIRMWARE_CC) $(FIRMWARE_FLAGS) -DREADINGS=100000 $(if $(filter small,$*),-DSMALL_CRC) $< -o $@

$(BUILD)/bin/boards: $(call objects,bench/emulators/boards.c) $(UNICORN_LIBRARY)
	$(LINK) $< $(USE_UNICORN) -o $@

.PHONY: bench-emulators-build bench-qemu bench-qemu-programs bench-unicorn
bench-emulators-build: products $(EMULATORS_BUILD)/peer.so $(EMULATED:%=$(EMULATORS_BUILD)/%) $(BUILD)/bin/boards \
    $(EMULATORS_BUILD)/firmware/table.elf $(EMULATORS_BUILD)/firmware/small.elf

bench-emulators: bench-qemu bench-qemu-programs bench-unicorn
bench-qemu-programs: products $(EMULATORS_BUILD)/peer.so
	@BUILD=$(abspath $(BUILD)) PATH=$(abspath $(BUILD))/bin:$$PATH bench/emulators/programs $(GUEST_PROGRAMS)
bench-qemu: bench-emulators-build
	@BUILD=$(abspath $(BUILD)) bench/emulators/qemu $(EMULATED)
bench-unicorn: bench-emulators-build
	@BUILD=$(abspath $(BUILD)) bench/emulators/unicorn

# bench-export

$(BUILD)/bin/export-bench: $(call objects,bench/export/host.c) $(LIBRARY)
	$(LINK) $< $(USE_LIBRARY) -o $@

bench-export: $(BUILD)/bin/export-bench
	@bench/export/run

# bench-hooks

$(BUILD)/lib/libempty-hook.so: $(call objects,bench/hooks/empty.c)
	$(LINK) -shared $^ -o $@

$(call objects,bench/hooks/embedded.c): $(EMBED_HEADER)
$(call objects,bench/hooks/embedded.c): private SOURCE_FLAGS += -I$(BUILD)/include

$(BUILD)/bin/hooks-bench: $(call objects,bench/hooks/hooks.c bench/hooks/embedded.c) $(BUILD)/lib/libempty-hook.so $(LIBRARY)
	$(LINK) $(filter %.o,$^) $(USE_LIBRARY) -lempty-hook -o $@

bench-hooks: $(BUILD)/bin/hooks-bench $(EMBEDDED_VM)
	@bench/hooks/run

# bench-jit

$(BUILD)/bin/jit_bench: $(call objects,bench/jit/jit.c) $(LIBRARY)
	$(LINK) $< $(USE_LIBRARY) -o $@

bench-jit: $(BUILD)/bin/jit_bench
	@bench/jit/run

# bench-jvm

bench-jvm:
	@bench/jvm/run

# bench-merge

$(BUILD)/bin/merge-bench: $(call objects,bench/merge/profiles.c) $(EXPORT_ARCHIVE)
	$(LINK) $^ $(LIBRARY_LIBS) -o $@

bench-merge: $(BUILD)/bin/merge-bench
	@bench/merge/run

# bench-runtime

$(BUILD)/bin/runtime_bench: $(call objects,bench/runtime/runtime.c) $(LIBRARY)
	$(LINK) $< $(USE_LIBRARY) -o $@

bench-runtime: $(BUILD)/bin/runtime_bench
	@bench/runtime/run

# bench-scale

$(BUILD)/bin/scale_bench: $(call objects,bench/scale/scale.c) $(LIBRARY)
	$(LINK) $< $(USE_LIBRARY) -o $@

bench-scale: $(BUILD)/bin/scale_bench
	@bench/scale/run

# bench-time

CALLS_BENCHES := $(addprefix $(BUILD)/bin/calls-bench-,plain pg inline called)

$(BUILD)/bin/calls-bench-pg: VARIANT = -pg
$(BUILD)/bin/calls-bench-inline: VARIANT = -DINLINE_HOOKS
$(BUILD)/bin/calls-bench-called: VARIANT = -DCALLED_HOOKS
$(CALLS_BENCHES): bench/time/calls.c $(LIBRARY)
	$(call step,CC) gcc $(SOURCE_FLAGS) -O2 $(VARIANT) $< $(USE_LIBRARY) -o $@

$(BUILD)/bin/sampling-bench: $(call objects,bench/time/sampling.c) $(LIBRARY)
	$(LINK) $< $(USE_LIBRARY) -o $@

bench-time: $(CALLS_BENCHES) $(BUILD)/bin/sampling-bench
	@bench/time/run
