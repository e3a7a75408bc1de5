# make install, make dist and make deb.

ADAPTER_HEADERS := include/iprof/llvm.h include/iprof/unicorn.h # Each adapter installs its own.
FILL_IN = sed -e 's|@VERSION@|$(VERSION)|g' -e 's|@LIBDIR@|$(LIBDIR)|g' -e 's|@INCLUDEDIR@|$(INCLUDEDIR)|g'

.PHONY: install install-library install-command dist deb FORCE $(INSTALLS)
install: install-library $(if $(filter $(COMMAND),$(PRODUCTS)),install-command) $(INSTALLS)

install-library: $(LIBRARY) $(BUILD)/lib/libiprof.a
	install -d $(DESTDIR)$(LIBDIR)/pkgconfig $(DESTDIR)$(LIBDIR)/cmake/iprof $(DESTDIR)$(INCLUDEDIR)/iprof
	install -m 644 $(LIBRARY).$(VERSION) $(BUILD)/lib/libiprof.a $(DESTDIR)$(LIBDIR)
	cp -P $(LIBRARY) $(BUILD)/lib/$(SONAME) $(DESTDIR)$(LIBDIR)
	install -m 644 $(filter-out $(ADAPTER_HEADERS),$(wildcard include/iprof/*.h)) $(DESTDIR)$(INCLUDEDIR)/iprof
	$(FILL_IN) .package/iprof.pc.in >$(DESTDIR)$(LIBDIR)/pkgconfig/iprof.pc
	$(FILL_IN) .package/iprof-config.cmake.in >$(DESTDIR)$(LIBDIR)/cmake/iprof/iprof-config.cmake
	$(FILL_IN) .package/iprof-config-version.cmake.in >$(DESTDIR)$(LIBDIR)/cmake/iprof/iprof-config-version.cmake
	install -Dm 644 -t $(DESTDIR)$(DATADIR)/doc/iprof README.md CHANGELOG.md LICENSE
	install -Dm 644 -t $(DESTDIR)$(DATADIR)/doc/iprof/docs $(wildcard docs/*.md docs/*.png)
	@[ -n "$(DESTDIR)" ] || [ "$$(id -u)" != 0 ] || ldconfig

install-command: $(COMMAND)
	install -D $(COMMAND) $(DESTDIR)$(BINDIR)/iprof
	install -Dm 644 -t $(DESTDIR)$(DATADIR)/man/man1 $(wildcard docs/man/*.1)
	install -Dm 644 .package/completion.bash $(DESTDIR)$(DATADIR)/bash-completion/completions/iprof

# Two objects hold installed paths, so they are rebuilt when those change.
$(call objects,runtime/keeper/keeper.c export/command/cli/qemu.c): $(BUILD)/paths
$(BUILD)/paths: FORCE
	@mkdir -p $(@D)
	@echo '$(BINDIR) $(LIBDIR)' | cmp -s - $@ || echo '$(BINDIR) $(LIBDIR)' >$@

dist:
	@mkdir -p $(BUILD)
	git archive --prefix=iprof-$(VERSION)/ -o $(BUILD)/iprof-$(VERSION).tar.gz HEAD

deb:
	rm -rf $(BUILD)/deb
	$(MAKE) install PREFIX=/usr DESTDIR=$(abspath $(BUILD))/deb/debian/iprof
	.package/deb $(BUILD) $(VERSION)
