# The adapters. Each is a library of its own, built when its packages are present.

ADAPTERS := # the names of those that can be built

# $(call adapter_objects,FOLDER) leaves out its subfolders.
adapter_objects = $(call objects,$(wildcard jit-hooks/adapters/$(1)/*.c))

# An adapter calls libiprof through the public API, and has its own copy of what it uses of export/base.
BASE_ARCHIVE := $(BUILD)/obj/base.a
BASE_LIBS    := $(BASE_ARCHIVE) -Wl,--as-needed $(LIBRARY_LIBS)
ADAPTER_LIBS := -L$(BUILD)/lib -liprof -Wl,-rpath,'$$ORIGIN' $(BASE_LIBS)

$(BASE_ARCHIVE): $(call objects,$(call sources,export/base))
	$(ARCHIVE)

# libiprof-llvm and iprof-lli

LLVM_CONFIG     ?= llvm-config
LLVM_INCLUDEDIR := $(shell $(LLVM_CONFIG) --includedir 2>/dev/null)
LLVM_LIBRARY    := $(BUILD)/lib/libiprof-llvm.so
LLI             := $(BUILD)/bin/iprof-lli

ifneq ($(wildcard $(LLVM_INCLUDEDIR)/llvm-c/LLJIT.h),)
LLVM_LIBS  := $(shell $(LLVM_CONFIG) --ldflags --libs) \
              $(addprefix -Xlinker -rpath=,$(filter-out /usr/lib%,$(shell $(LLVM_CONFIG) --libdir)))
ADAPTERS   += llvm
PRODUCTS   += $(LLVM_LIBRARY) $(LLI)
LINT_FLAGS += -isystem $(LLVM_INCLUDEDIR)
endif

$(BUILD)/obj/jit-hooks/adapters/llvm/%.o: SOURCE_FLAGS += -isystem $(LLVM_INCLUDEDIR)

# What includes LLVM's headers is rebuilt for another LLVM.
$(call objects,$(call sources,jit-hooks/adapters/llvm) $(wildcard tests/llvm/*.c)): $(BUILD)/obj/llvm-version
$(BUILD)/obj/llvm-version: FORCE
	$(call remember,$(LLVM_INCLUDEDIR))

$(LLVM_LIBRARY): $(call adapter_objects,llvm) jit-hooks/adapters/llvm/exports.map $(BASE_ARCHIVE) $(LIBRARY)
	$(call link_library,$(filter %.o,$^) $(ADAPTER_LIBS) $(LLVM_LIBS) -lstdc++)

$(LLI): $(call adapter_objects,llvm/lli) $(BASE_ARCHIVE) $(LLVM_LIBRARY)
	$(LINK) $(filter %.o,$^) -liprof-llvm $(USE_LIBRARY) $(LLVM_LIBS) $(BASE_LIBS) -o $@

# What the QEMU and Unicorn adapters share

GUEST_OBJECTS := $(call adapter_objects,guest)
DWARF_LIBS    := -ldw -lelf -lz
GUEST_LIBS    := $(ADAPTER_LIBS) $(DWARF_LIBS) -z nodelete

# libiprof-qemu.so, a plugin

QEMU_PLUGIN    := $(BUILD)/lib/libiprof-qemu.so
QEMU_BUILDER   := $(BUILD)/bin/iprof-build-qemu
QEMU_INTERFACE := $(wildcard jit-hooks/adapters/qemu/qemu_plugin.[ch]) # All that another plugin needs.

ifeq ($(call have,libseccomp libdw zlib),yes)
ADAPTERS += qemu
PRODUCTS += $(QEMU_PLUGIN) $(QEMU_BUILDER)
endif

$(QEMU_PLUGIN): $(call adapter_objects,qemu) $(GUEST_OBJECTS) $(BASE_ARCHIVE) $(LIBRARY)
	$(LINK) -shared $(filter %.o,$^) $(GUEST_LIBS) -lseccomp -o $@

$(QEMU_BUILDER): jit-hooks/adapters/qemu/iprof-build-qemu
	$(call step,CP) cp $< $@

# libiprof-unicorn

UNICORN_LIBRARY := $(BUILD)/lib/libiprof-unicorn.so
USE_UNICORN      = -liprof-unicorn $(USE_LIBRARY) -lunicorn

ifeq ($(call have,unicorn capstone libdw zlib),yes)
ADAPTERS += unicorn
PRODUCTS += $(UNICORN_LIBRARY)
endif

$(UNICORN_LIBRARY): $(call adapter_objects,unicorn) jit-hooks/adapters/unicorn/exports.map \
    $(GUEST_OBJECTS) $(BASE_ARCHIVE) $(LIBRARY)
	$(call link_library,$(filter %.o,$^) $(GUEST_LIBS) -lunicorn -lcapstone)

# Unicorn's uc_ctl macros shift into the sign bit.
$(BUILD)/obj/jit-hooks/adapters/unicorn/%.o $(BUILD)/obj/tests/unicorn/%.o: SANITIZERS += -fno-sanitize=shift-base

# libiprof-jvm.so, a JVMTI agent. It needs a JDK's headers, and runs nothing of the JDK's.

JAVA_HOME ?= $(patsubst %/bin/javac,%,$(realpath $(shell command -v javac)))
JVM_AGENT := $(BUILD)/lib/libiprof-jvm.so
JVM_FLAGS := -isystem $(JAVA_HOME)/include -isystem $(JAVA_HOME)/include/linux

# What reads and rewrites class files. It knows nothing of the JVM.
REWRITER_OBJECTS := $(call adapter_objects,jvm/classfile) $(call adapter_objects,jvm/rewrite)

ifneq ($(wildcard $(JAVA_HOME)/include/jvmti.h),)
ADAPTERS   += jvm
PRODUCTS   += $(JVM_AGENT)
LINT_FLAGS += $(JVM_FLAGS)
endif

$(BUILD)/obj/jit-hooks/adapters/jvm/%.o: SOURCE_FLAGS += $(JVM_FLAGS)

$(JVM_AGENT): $(call adapter_objects,jvm) $(REWRITER_OBJECTS) $(BASE_ARCHIVE) $(LIBRARY)
	$(LINK) -shared $(if $(SANITIZE),,-z defs) $(filter %.o,$^) $(ADAPTER_LIBS) -z nodelete -o $@
