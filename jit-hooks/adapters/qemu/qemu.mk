# libiprof-qemu.so, the plugin; and what `iprof run --qemu` needs.

QEMU_PLUGIN := $(BUILD)/lib/libiprof-qemu.so

COMMAND_NEEDS += libelf
COMMAND_LIBS  += -lelf

ifeq ($(call have,libseccomp $(GUEST_NEEDS)),yes)
PRODUCTS += $(QEMU_PLUGIN)
INSTALLS += install-qemu
endif

$(QEMU_PLUGIN): $(call objects,$(wildcard jit-hooks/adapters/qemu/*.c) export/base/sink.c) $(GUEST_OBJECTS) $(LIBRARY)
	$(LINK) -shared $(filter %.o,$^) $(GUEST_LIBS) -lseccomp -o $@

.PHONY: install-qemu
install-qemu: $(QEMU_PLUGIN)
	install -D -m 644 -t '$(DESTDIR)$(LIBDIR)' $<
