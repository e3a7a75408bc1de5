# libiprof-llvm and iprof-lli, built when LLVM's headers are installed.

LLVM_CONFIG     ?= llvm-config
LLVM_INCLUDEDIR := $(shell $(LLVM_CONFIG) --includedir 2>/dev/null)
LLVM_LIBRARY    := $(BUILD)/lib/libiprof-llvm.so
LLVM_SONAME     := $(subst libiprof,libiprof-llvm,$(SONAME))
LLI             := $(BUILD)/bin/iprof-lli

ifneq ($(wildcard $(LLVM_INCLUDEDIR)/llvm-c/LLJIT.h),)
LLVM_LIBS   := $(shell $(LLVM_CONFIG) --ldflags --libs)
PRODUCTS    += $(LLVM_LIBRARY) $(LLI)
INSTALLS    += install-llvm
LINT_FLAGS  += -isystem $(LLVM_INCLUDEDIR)
endif

$(BUILD)/obj/jit-hooks/adapters/llvm/%.o: SOURCE_FLAGS += -isystem $(LLVM_INCLUDEDIR)

$(LLVM_LIBRARY): $(call objects,$(wildcard jit-hooks/adapters/llvm/*.c) export/base/array.c) $(LIBRARY)
	$(LINK) -shared -Wl,-soname,$(LLVM_SONAME),-z,now,-rpath,'$$ORIGIN' $(if $(SANITIZE),,-Wl,-z,defs) \
	    -Wl,--version-script,jit-hooks/adapters/llvm/exports.map \
	    $(filter %.o,$^) -L$(BUILD)/lib -liprof $(LLVM_LIBS) -lstdc++ -o $@.$(VERSION)
	ln -sf $(@F).$(VERSION) $(@D)/$(LLVM_SONAME)
	ln -sf $(LLVM_SONAME) $@

$(LLI): $(call objects,$(wildcard jit-hooks/adapters/llvm/lli/*.c) export/base/hash.c) $(LLVM_LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $(filter %.o,$^) -liprof-llvm $(USE_LIBRARY) $(LLVM_LIBS) -o $@

.PHONY: install-llvm
install-llvm: $(LLVM_LIBRARY) $(LLI)
	install -d '$(DESTDIR)$(LIBDIR)/pkgconfig'
	install -D -t '$(DESTDIR)$(BINDIR)' $(LLI)
	install -D -m 644 -t '$(DESTDIR)$(INCLUDEDIR)/iprof' include/iprof/llvm.h
	install -m 644 -t '$(DESTDIR)$(LIBDIR)' $(LLVM_LIBRARY).$(VERSION)
	cp -P $(BUILD)/lib/$(LLVM_SONAME) $(LLVM_LIBRARY) '$(DESTDIR)$(LIBDIR)'
	sed -e 's|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|; s|@VERSION@|$(VERSION)|' \
	    -e 's|@LLVM_INCLUDEDIR@|$(LLVM_INCLUDEDIR)|' jit-hooks/adapters/llvm/iprof-llvm.pc.in \
	    >'$(DESTDIR)$(LIBDIR)/pkgconfig/iprof-llvm.pc'
