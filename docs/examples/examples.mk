# The example VM, and `make demo`.

EXAMPLE_VM  := $(BUILD)/bin/example-vm
DEMO_OUT    := $(BUILD)/demo
PRODUCTS    += $(EXAMPLE_VM)

$(EXAMPLE_VM): $(call objects,$(wildcard docs/examples/vm/*.c)) $(LIBRARY)
	$(LINK) $(filter %.o,$^) $(USE_LIBRARY) -o $@

.PHONY: demo
demo: $(EXAMPLE_VM) $(COMMAND)
	@rm -rf $(DEMO_OUT)
	IPROF=1 IPROF_OUT=$(DEMO_OUT) $(EXAMPLE_VM) docs/examples/vm/demo.tiny
	gnuplot $(DEMO_OUT)/latest/plot.gp
	$(COMMAND) report $(DEMO_OUT)/latest
	@echo "The charts are in $(DEMO_OUT)/latest:" $$(cd $(DEMO_OUT)/latest && echo *.png)

# `make firmware` builds the board, and the firmware before and after a change that slows it down.

FIRMWARE_CC    ?= arm-linux-gnueabihf-gcc
FIRMWARE_FLAGS := -O2 -g -mcpu=cortex-m4 -mthumb -mfloat-abi=soft -ffreestanding -nostdlib -fno-pie -static \
                  -Wl,--build-id=none -T docs/examples/firmware/firmware.ld
FIRMWARE       := $(BUILD)/firmware

.PHONY: firmware
firmware: $(BUILD)/bin/board $(FIRMWARE)/before/firmware.elf $(FIRMWARE)/after/firmware.elf

$(FIRMWARE)/after/firmware.elf: FIRMWARE_FLAGS += -DSMALL_CRC
$(FIRMWARE)/%/firmware.elf: docs/examples/firmware/firmware.c docs/examples/firmware/firmware.ld docs/examples/examples.mk
	$(call step,CC) $(FIRMWARE_CC) $(FIRMWARE_FLAGS) $< -o $@

$(BUILD)/bin/board: $(call objects,docs/examples/firmware/board.c) $(UNICORN_LIBRARY)
	$(LINK) $< $(USE_UNICORN) -o $@
