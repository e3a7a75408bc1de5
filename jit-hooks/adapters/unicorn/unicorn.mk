# libiprof-unicorn, built when Unicorn's headers are installed.

UNICORN_LIBRARY := $(BUILD)/lib/libiprof-unicorn.so
UNICORN_SONAME  := $(subst libiprof,libiprof-unicorn,$(SONAME))
USE_UNICORN      = -liprof-unicorn $(USE_LIBRARY) -lunicorn

ifeq ($(call have,unicorn capstone $(GUEST_NEEDS)),yes)
PRODUCTS += $(UNICORN_LIBRARY)
INSTALLS += install-unicorn
endif

$(UNICORN_LIBRARY): $(call objects,$(wildcard jit-hooks/adapters/unicorn/*.c)) $(GUEST_OBJECTS) $(LIBRARY)
	$(LINK) -shared -Wl,-soname,$(UNICORN_SONAME),-z,now $(if $(SANITIZE),,-Wl,-z,defs) $(filter %.o,$^) \
	    $(GUEST_LIBS) -lunicorn -lcapstone -o $@.$(VERSION)
	ln -sf $(@F).$(VERSION) $(@D)/$(UNICORN_SONAME)
	ln -sf $(UNICORN_SONAME) $@

.PHONY: install-unicorn
install-unicorn: $(UNICORN_LIBRARY)
	install -d '$(DESTDIR)$(LIBDIR)/pkgconfig'
	install -D -m 644 -t '$(DESTDIR)$(INCLUDEDIR)/iprof' include/iprof/unicorn.h
	install -m 644 -t '$(DESTDIR)$(LIBDIR)' $<.$(VERSION)
	cp -P $(BUILD)/lib/$(UNICORN_SONAME) $< '$(DESTDIR)$(LIBDIR)'
	sed 's|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|; s|@VERSION@|$(VERSION)|' \
	    jit-hooks/adapters/unicorn/iprof-unicorn.pc.in >'$(DESTDIR)$(LIBDIR)/pkgconfig/iprof-unicorn.pc'

# Unicorn's uc_ctl macros shift into the sign bit.
$(BUILD)/obj/jit-hooks/adapters/unicorn/%.o $(BUILD)/obj/tests/unicorn/%.o: SANITIZERS += -fno-sanitize=shift-base
