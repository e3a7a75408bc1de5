# The programs and libraries that tests need, by area, and what single tests link besides the usual.

# Tests that use support/allocation.h

$(addprefix $(BUILD)/tests/,formats/viewers_test model/memory_test report/folder_test): \
    TEST_LIBS += -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=reallocarray

# embed: a VM that links nothing, and the library for musl.

EMBEDDED_VM := $(BUILD)/bin/embedded-vm

$(EMBEDDED_VM): $(wildcard docs/examples/vm/*.[ch]) tests/embed/implementation.c $(EMBED_HEADER)
	$(LINK) $(SOURCE_FLAGS) -fPIC -fvisibility=hidden -I$(BUILD)/include -include $(EMBED_HEADER) $(filter %.c,$^) -o $@

# Debian has ck and xxHash only for glibc. Neither's headers, nor the parts of libck.a that iprof uses, depend on that.
.PHONY: musl-library
musl-library:
	$(QUIET)$(MAKE) --no-print-directory BUILD=$(BUILD)/musl CC=musl-gcc SANITIZE= HAVE_LIBUNWIND= CFLAGS=-O0 \
	    CPPFLAGS='-idirafter /usr/include' LIBRARY_LIBS=$(shell cc -print-file-name=libck.a) $(BUILD)/musl/lib/libiprof.so

# emit: the AArch64 builds run under qemu-user.

EMIT_CHECKS := $(addprefix tests/emit/,checks.c clobbers.c cuts.c refusals.c machine.c machine_x86_64.S machine_aarch64.S)
ARM64_ROOT  := $(abspath build/arm64-packages)/usr
ARM64_LIBS  := $(ARM64_ROOT)/lib/aarch64-linux-gnu

$(BUILD)/bin/emit_checks: $(call objects,$(EMIT_CHECKS)) $(LIBRARY_OBJECTS)
	$(LINK) -Wl,--wrap=iprof_thread_attach,--wrap=iprof_site_call,--wrap=registry_add_code \
	    -Wl,--wrap=iprof_method_enter $^ $(LIBRARY_LIBS) -lcmocka -o $@

$(BUILD)/bin/vm_oracle: $(call objects,tests/emit/vm_oracle.c $(addprefix docs/examples/vm/,compile scan errors helpers))
	$(LINK) $^ -o $@

# The arm64 headers must come first: the host's ck_md.h would leave out the fences that AArch64 needs.
# LLVM is the one that the system has, whichever LLVM_CONFIG names.
ARM64_LLVM = $(firstword $(subst ., ,$(shell llvm-config --version)))

.PHONY: arm64-programs
arm64-programs:
	$(QUIET)tests/emit/arm64-packages $(ARM64_LLVM)
	$(QUIET)$(MAKE) --no-print-directory BUILD=build/arm64 CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar \
	    SANITIZE= CFLAGS='-O2 -g' \
	    CPPFLAGS='-isystem $(ARM64_ROOT)/include -isystem $(ARM64_ROOT)/include/aarch64-linux-gnu' \
	    LDFLAGS='-L$(ARM64_LIBS) -Wl,-rpath-link,$(ARM64_LIBS):$(ARM64_ROOT)/../lib/aarch64-linux-gnu' \
	    LLVM_INCLUDEDIR=$(ARM64_ROOT)/lib/llvm-$(ARM64_LLVM)/include LLVM_LIBS=-lLLVM-$(ARM64_LLVM) \
	    $(addprefix build/arm64/bin/,emit_checks forms_host iprof-lli)

# llvm: the tests run the benchmark's programs, and modules_host is a JIT of its own.

.PHONY: bitcode
bitcode: $(patsubst %,$(BUILD)/bench/programs/%.bc,duktape jpeg lexer png resize sprintf truetype xxhash)

$(BUILD)/obj/tests/llvm/%.o: SOURCE_FLAGS += -isystem $(LLVM_INCLUDEDIR)
$(BUILD)/bin/modules_host: $(LLVM_LIBRARY)
$(BUILD)/bin/modules_host: private TEST_LIBS += -liprof-llvm $(LLVM_LIBS)

# model and report: programs that write profiles.

$(BUILD)/bin/sample-profile: $(call objects,tests/model/sample.c tests/support/profiles.c)
$(BUILD)/bin/report_fixture: $(call objects,tests/report/fixture.c)
$(BUILD)/bin/sample-profile $(BUILD)/bin/report_fixture: $(EXPORT_ARCHIVE)
	$(LINK) $(OBJECTS_AND_ARCHIVES) $(LIBRARY_LIBS) -o $@

# qemu: guests, in a folder for each instruction set: `arm` is built without Thumb, `thumb` with it.

GUESTS     := $(BUILD)/guests
GUEST_ISAS := x86_64 aarch64 arm thumb

GUEST_CC_x86_64  := x86_64-linux-gnu-gcc
GUEST_CC_aarch64 := aarch64-linux-gnu-gcc
GUEST_CC_arm     := arm-linux-gnueabihf-gcc -marm
GUEST_CC_thumb   := arm-linux-gnueabihf-gcc -mthumb
GUEST_COMPILE     = $(call step,CC) $(GUEST_CC_$*) -O2 -D_GNU_SOURCE -pthread -o $@
GUEST_SOURCES    := tests/qemu/guests/guest.c tests/qemu/guests/known.S

# A real program, from zlib's examples.
ENOUGH := /usr/share/doc/zlib1g-dev/examples/enough.c

.PHONY: guests
guests: $(GUESTS)/oracle.so $(foreach name,guest guest-static known.so enough jit stacks,$(GUEST_ISAS:%=$(GUESTS)/%/$(name)))

$(GUESTS)/%/guest: $(GUEST_SOURCES)
	$(GUEST_COMPILE) $^
$(GUESTS)/%/guest-static: $(GUEST_SOURCES)
	$(GUEST_COMPILE) -static -DSTATIC $^
$(GUESTS)/%/jit: tests/qemu/guests/jit.c tests/qemu/guests/known.S
	$(GUEST_COMPILE) -w $^
$(GUESTS)/%/stacks: tests/qemu/guests/stacks.cpp tests/qemu/guests/known.S
	$(GUEST_COMPILE) -fno-reorder-blocks-and-partition $^ -lstdc++
$(GUESTS)/%/known.so: tests/qemu/guests/known.S
	$(GUEST_COMPILE) -shared $^

# -pg changes what is inlined, and which calls become jumps.
SAME_CALLS := -fno-inline -fno-optimize-sibling-calls

$(GUESTS)/%/enough: $(ENOUGH)
	$(GUEST_COMPILE) $(SAME_CALLS) $^
$(GUESTS)/%/enough-pg: $(ENOUGH)
	$(GUEST_COMPILE) $(SAME_CALLS) -pg $^

$(GUESTS)/oracle.so: tests/qemu/oracle.c $(QEMU_INTERFACE)
	$(call step,CC) $(CC) $(SOURCE_FLAGS) -O2 -fPIC -fvisibility=hidden -shared $(filter %.c,$^) -o $@


# runtime and time

$(BUILD)/bin/plugin_host: private USE_LIBRARY :=

$(BUILD)/lib/faults.so: $(call objects,tests/runtime/faults.c)
$(BUILD)/lib/libtime-plugin.so: $(call objects,tests/time/plugin.c)
$(BUILD)/lib/faults.so $(BUILD)/lib/libtime-plugin.so:
	$(LINK) -shared $^ -o $@

$(BUILD)/lib/libstatic-plugin.so: $(BUILD)/obj/iprof.o
	$(LINK) -shared $^ $(LIBRARY_LIBS) -o $@

$(BUILD)/bin/time-stress: tests/time/stress.cpp tests/time/generated.h $(LIBRARY)
	$(LINK) -I. -Iinclude $(WARNINGS) $< $(USE_LIBRARY) -lstdc++ -o $@

# unicorn

$(BUILD)/tests/unicorn/stops_test: $(call adapter_objects,unicorn) $(GUEST_ARCHIVE)
$(BUILD)/tests/unicorn/stops_test: TEST_LIBS += -lunicorn $(DWARF_LIBS)

$(BUILD)/bin/tracer_host: $(UNICORN_LIBRARY)
$(BUILD)/bin/tracer_host: private TEST_LIBS += -Wl,--no-as-needed -liprof-unicorn -lunicorn

# stress

$(BUILD)/tests/stress/everything_test: $(call objects,tests/stress/lane.c)
