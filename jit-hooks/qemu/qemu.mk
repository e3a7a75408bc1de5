# libiprof-qemu.so, the plugin; and what `iprof run --qemu` needs.

QEMU_PLUGIN := $(BUILD)/lib/libiprof-qemu.so

COMMAND_NEEDS += libelf
COMMAND_LIBS  += -lelf
GENERATED     += $(BUILD)/generated/installed_libdir.h

# Rewritten only when LIBDIR changes.
$(call objects,export/cli/qemu.c): $(BUILD)/generated/installed_libdir.h
$(BUILD)/generated/installed_libdir.h: check-libdir
	@mkdir -p $(@D)
	@line='#define INSTALLED_LIBDIR "$(LIBDIR)"'; grep -qsxF "$$line" $@ || echo "$$line" >$@

ifeq ($(call have,libseccomp $(GUEST_NEEDS)),yes)
PRODUCTS += $(QEMU_PLUGIN)
INSTALLS += install-qemu
endif

$(QEMU_PLUGIN): $(call objects,$(wildcard jit-hooks/qemu/*.c) export/base/sink.c) $(GUEST_OBJECTS) $(LIBRARY)
	$(LINK) -shared $(filter %.o,$^) $(GUEST_LIBS) -lseccomp -o $@

.PHONY: install-qemu check-libdir
install-qemu: $(QEMU_PLUGIN)
	install -D -m 644 -t '$(DESTDIR)$(LIBDIR)' $<
