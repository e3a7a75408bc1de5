# Guests, in a folder for each instruction set: `arm` is built without Thumb, `thumb` with it.

GUESTS     := $(BUILD)/guests
GUEST_ISAS := x86_64 aarch64 arm thumb

GUEST_CC_x86_64  := x86_64-linux-gnu-gcc
GUEST_CC_aarch64 := aarch64-linux-gnu-gcc
GUEST_CC_arm     := arm-linux-gnueabihf-gcc -marm
GUEST_CC_thumb   := arm-linux-gnueabihf-gcc -mthumb
GUEST_COMPILE     = mkdir -p $(@D) && $(GUEST_CC_$*) -O2 -D_GNU_SOURCE -pthread -o $@
GUEST_SOURCES    := tests/qemu/guests/guest.c tests/qemu/guests/known.S

# A real program, from zlib's examples.
ENOUGH := /usr/share/doc/zlib1g-dev/examples/enough.c

TEST_NEEDS += $(GUESTS)/oracle.so $(GUESTS)/thumb/enough-pg \
              $(foreach name,guest guest-static known.so enough,$(GUEST_ISAS:%=$(GUESTS)/%/$(name)))

$(GUESTS)/%/guest: $(GUEST_SOURCES)
	$(GUEST_COMPILE) $^
$(GUESTS)/%/guest-static: $(GUEST_SOURCES)
	$(GUEST_COMPILE) -static -DSTATIC $^
$(GUESTS)/%/known.so: tests/qemu/guests/known.S
	$(GUEST_COMPILE) -shared $^

# -pg changes what is inlined, and which calls become jumps.
SAME_CALLS := -fno-inline -fno-optimize-sibling-calls

$(GUESTS)/%/enough: $(ENOUGH)
	$(GUEST_COMPILE) $(SAME_CALLS) $^
$(GUESTS)/%/enough-pg: $(ENOUGH)
	$(GUEST_COMPILE) $(SAME_CALLS) -pg $^

$(GUESTS)/oracle.so: tests/qemu/oracle.c jit-hooks/adapters/qemu/qemu_plugin.h
	mkdir -p $(@D) && $(CC) $(SOURCE_FLAGS) -O2 -fPIC -shared $< -o $@

$(BUILD)/tests/qemu/decode_test: $(call objects,jit-hooks/adapters/guest/decode.c)

FUZZERS += elf
$(BUILD)/fuzzers/elf: $(call objects,jit-hooks/adapters/guest/image.c jit-hooks/adapters/guest/symbols.c export/base/array.c)
seeds-elf: $(GUESTS)/thumb/known.so $(GUESTS)/x86_64/known.so
	@mkdir -p $(BUILD)/fuzz/corpus/elf
	cp $< $(BUILD)/fuzz/corpus/elf/32-bit && cp $(lastword $^) $(BUILD)/fuzz/corpus/elf/64-bit
