# `make firmware` builds the board, and the firmware before and after a change that slows it down.

FIRMWARE_CC    ?= arm-linux-gnueabihf-gcc
FIRMWARE_FLAGS := -O2 -mcpu=cortex-m4 -mthumb -mfloat-abi=soft -ffreestanding -nostdlib -fno-pie -static \
                  -Wl,--build-id=none -T docs/examples/firmware/firmware.ld
FIRMWARE       := $(BUILD)/firmware

.PHONY: firmware
firmware: $(BUILD)/bin/board $(FIRMWARE)/before/firmware.elf $(FIRMWARE)/after/firmware.elf

$(FIRMWARE)/after/firmware.elf: FIRMWARE_FLAGS += -DSMALL_CRC
$(FIRMWARE)/%/firmware.elf: docs/examples/firmware/firmware.c docs/examples/firmware/firmware.ld
	@mkdir -p $(@D)
	$(FIRMWARE_CC) $(FIRMWARE_FLAGS) $< -o $@

$(BUILD)/bin/board: $(call objects,docs/examples/firmware/board.c) $(UNICORN_LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $< $(USE_UNICORN) -o $@
