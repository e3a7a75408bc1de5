# make install, make dist and make deb.

FILL_IN = sed -e 's|@VERSION@|$(VERSION)|g' -e 's|@LIBDIR@|$(LIBDIR)|g' -e 's|@INCLUDEDIR@|$(INCLUDEDIR)|g' \
              -e 's|@LLVM_INCLUDEDIR@|$(LLVM_INCLUDEDIR)|g'

# $(call install_library,LIBRARY,HEADERS,PKG-CONFIG TEMPLATE)
define install_library
install -Dm 644 -t '$(DESTDIR)$(LIBDIR)' $(1).$(VERSION)
cp -P $(1) $(1).$(MAJOR) '$(DESTDIR)$(LIBDIR)'
install -Dm 644 -t '$(DESTDIR)$(INCLUDEDIR)/iprof' $(2)
install -Dm 644 -t '$(DESTDIR)$(INCLUDEDIR)/iprof/disabled' $(addprefix include/iprof/disabled/,$(notdir $(2)))
install -d '$(DESTDIR)$(LIBDIR)/pkgconfig'
$(FILL_IN) $(3) >'$(DESTDIR)$(LIBDIR)/pkgconfig/$(notdir $(3:.in=))'
endef

.PHONY: install install-library install-command install-llvm install-qemu install-unicorn install-jvm dist deb FORCE
install: install-library $(if $(filter $(COMMAND),$(PRODUCTS)),install-command) | $(filter-out all install clean,$(MAKECMDGOALS))
	+@$(if $(ADAPTERS),$(call try_adapters,$(ADAPTERS:%=install-%)))

install-library: $(LIBRARY) $(BUILD)/lib/libiprof.a $(EMBED_HEADER)
	$(call install_library,$<,$(LIBRARY_HEADERS),.package/iprof.pc.in)
	install -Dm 644 -t '$(DESTDIR)$(INCLUDEDIR)/iprof/abi' $(wildcard include/iprof/abi/*.h)
	install -m 644 $(EMBED_HEADER) '$(DESTDIR)$(INCLUDEDIR)'
	install -m 644 $(BUILD)/lib/libiprof.a '$(DESTDIR)$(LIBDIR)'
	install -d '$(DESTDIR)$(LIBDIR)/cmake/iprof'
	$(FILL_IN) .package/iprof-config.cmake.in >'$(DESTDIR)$(LIBDIR)/cmake/iprof/iprof-config.cmake'
	$(FILL_IN) .package/iprof-config-version.cmake.in >'$(DESTDIR)$(LIBDIR)/cmake/iprof/iprof-config-version.cmake'
	install -Dm 644 -t '$(DESTDIR)$(DATADIR)/doc/iprof' README.md CHANGELOG.md LICENSE
	install -Dm 644 -t '$(DESTDIR)$(DATADIR)/doc/iprof/docs' $(wildcard docs/*.md docs/*.png)
	@[ -n "$(DESTDIR)" ] || [ "$$(id -u)" != 0 ] || ldconfig

install-command: $(COMMAND)
	install -D $(COMMAND) '$(DESTDIR)$(BINDIR)/iprof'
	install -Dm 644 -t '$(DESTDIR)$(DATADIR)/man/man1' $(wildcard docs/man/*.1)
	install -Dm 644 .package/completion.bash '$(DESTDIR)$(DATADIR)/bash-completion/completions/iprof'

install-llvm: $(LLVM_LIBRARY) $(LLI)
	$(call install_library,$<,include/iprof/llvm.h,jit-hooks/adapters/llvm/iprof-llvm.pc.in)
	install -D -t '$(DESTDIR)$(BINDIR)' $(LLI)

install-qemu: $(QEMU_PLUGIN) $(QEMU_BUILDER)
	install -D -t '$(DESTDIR)$(BINDIR)' $(QEMU_BUILDER)
	install -Dm 644 -t '$(DESTDIR)$(LIBDIR)' $<

install-jvm: $(JVM_AGENT)
	install -Dm 644 -t '$(DESTDIR)$(LIBDIR)' $<

install-unicorn: $(UNICORN_LIBRARY)
	$(call install_library,$<,include/iprof/unicorn.h,jit-hooks/adapters/unicorn/iprof-unicorn.pc.in)

# The objects that hold an installed path are rebuilt when it changes.
$(call objects,$(shell grep -rl --include='*.c' INSTALLED_ runtime export)): $(BUILD)/paths
$(BUILD)/paths: FORCE
	$(call remember,$(BINDIR) $(LIBDIR))

dist: $(EMBED_HEADER)
	git archive --prefix=iprof-$(VERSION)/ --add-file=$< -o $(BUILD)/iprof-$(VERSION).tar.gz HEAD

deb:
	rm -rf $(BUILD)/deb
	$(MAKE) install PREFIX=/usr DESTDIR=$(abspath $(BUILD))/deb/debian/iprof
	.package/deb $(BUILD) $(VERSION)
