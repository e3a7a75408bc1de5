# make            the library, the command, and each adapter whose packages are present
# make deps       install the Debian or Ubuntu packages that the goals beside it need; alone, all of them
# make demo       profile the example VM
# make test       build and run the tests; ONLY=regex and SKIP=regex pick some by path
# make lint       formatting, static analysis, and both compilers' warnings as errors; `make format` formats
# make bench      every benchmark; bench-NAME runs one
# make fuzz       every fuzzer, for FUZZ_SECONDS each; fuzz-NAME runs one
# make install    honours PREFIX and DESTDIR
# make dist deb   a source tarball with iprof_embed.h in it, and a Debian package, in build/
#
# V=1 prints each command in full. docs/building.md has the other variables.
# SANITIZE=address,undefined or SANITIZE=thread builds with sanitizers; give it its own BUILD folder.

# The rules below look for packages as they are read, so goals beside `deps` are left to a second make.
ifneq ($(filter deps,$(MAKECMDGOALS)),)

OTHER_GOALS := $(filter-out deps,$(MAKECMDGOALS))
.PHONY: deps $(OTHER_GOALS)
$(OTHER_GOALS): deps ; @:
deps:
	.ci/deps $(OTHER_GOALS)
	$(if $(filter test,$(or $(OTHER_GOALS),test)),tests/emit/arm64-packages)
	$(if $(filter test bench bench-emulators bench-qemu%,$(or $(OTHER_GOALS),test)),\
	    PREFIX= jit-hooks/adapters/qemu/iprof-build-qemu x86_64 aarch64 arm)
	$(if $(OTHER_GOALS),+@$(MAKE) --no-print-directory $(OTHER_GOALS))

else

VERSION := $(shell sed -n 's/^.define IPROF_VERSION "\(.*\)"/\1/p' include/iprof/iprof.h)
MAJOR   := $(firstword $(subst ., ,$(VERSION)))
BUILD   ?= build
CFLAGS  ?= -O2 -g
OBJCOPY ?= objcopy
PKG_CONFIG ?= pkg-config

PREFIX     ?= /usr/local
BINDIR     ?= $(PREFIX)/bin
LIBDIR     ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR    ?= $(PREFIX)/share

# $(call sources,FOLDERS), $(call objects,SOURCES) and $(call have,PKG-CONFIG NAMES)
sources = $(sort $(shell find $(1) -name '*.[cS]'))
objects = $(patsubst %,$(BUILD)/obj/%.o,$(basename $(1)))
have    = $(shell $(PKG_CONFIG) --exists $(1) 2>/dev/null && echo yes)

# $(call step,LABEL) goes before a command that makes a file. It makes the folder, and prints one short line.
QUIET  := $(if $(filter 1,$(V)),,@)
SILENT := $(findstring s,$(firstword -$(MAKEFLAGS)))
step    = $(QUIET)mkdir -p $(@D) && $(if $(QUIET),$(if $(SILENT),,printf '  %-4s %s\n' $(1) $@ &&))

# $(call remember,TEXT) is the recipe of a file that changes only when the text does.
remember = @mkdir -p $(@D) && echo '$(1)' | cmp -s - $@ || echo '$(1)' >$@

HAVE_LIBUNWIND := $(call have,libunwind)

WARNINGS    := -Wall -Wextra -Wconversion
SOURCE_FLAGS = -std=c11 -D_GNU_SOURCE -I. -Iinclude -isystem $(BUILD)/generated $(if $(HAVE_LIBUNWIND),-DHAVE_LIBUNWIND) \
               -DINSTALLED_COMMAND='"$(BINDIR)/iprof"' -DINSTALLED_LIBDIR='"$(LIBDIR)"' $(CPPFLAGS)
SANITIZERS  := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer) \
               $(if $(filter thread,$(SANITIZE)),-Wno-tsan)
COMPILE      = $(call step,CC) $(CC) $(SOURCE_FLAGS) $(WARNINGS) -fPIC -fvisibility=hidden $(SANITIZERS) $(CFLAGS)
LINK         = $(call step,LD) $(CC) $(SANITIZERS) $(CFLAGS) $(LDFLAGS) -pthread
ARCHIVE      = $(call step,AR) rm -f $@ && $(AR) qcs $@ $^

# $(call link_library,ARGUMENTS) makes libNAME.so.1.2.3, and the links libNAME.so.1 and libNAME.so. A prerequisite
# NAME.map is its version script.
link_library = $(LINK) -shared -Wl,-soname,$(@F).$(MAJOR),-z,now $(if $(SANITIZE),,-z defs) $(1) \
               $(addprefix -Xlinker --version-script=,$(filter %.map,$^)) -o $@.$(VERSION) && \
               ln -sf $(@F).$(VERSION) $@.$(MAJOR) && ln -sf $(@F).$(MAJOR) $@

LIBRARY     := $(BUILD)/lib/libiprof.so
USE_LIBRARY  = -L$(BUILD)/lib -liprof -Wl,-rpath,'$$ORIGIN/../lib'
COMMAND     := $(BUILD)/bin/iprof

# The files included below add to these.
PRODUCTS   := # built by plain `make`
LINT_FLAGS := # include paths that lint needs

.PHONY: all products clean
.DELETE_ON_ERROR:
.SECONDARY:
all:

include runtime/library.mk jit-hooks/embed/embed.mk export/command.mk jit-hooks/adapters/adapters.mk docs/examples/examples.mk
include tests/tests.mk tests/programs.mk tests/fuzz/fuzz.mk
include bench/bench.mk bench/programs/programs.mk .package/install.mk .ci/lint.mk

# `products` fails if anything does. `all` and `install` leave the adapters to a second make, so that one that does not
# suit this system's packages stops nothing else. Other goals go first, or two makes could build one file at once.
try_adapters = $(MAKE) --no-print-directory --keep-going $(1) || \
               echo "An adapter could not be built, and is left out. The errors above say which." >&2

products: $(PRODUCTS) ; @:
all: $(filter $(LIBRARY) $(EMBED_HEADER) %/libiprof.a $(COMMAND) no-command $(EXAMPLE_VM),$(PRODUCTS)) | $(filter-out all clean,$(MAKECMDGOALS))
	+@$(call try_adapters,products)

$(BUILD)/obj/%.o: %.c
	$(COMPILE) -MMD -MP -c $< -o $@

$(BUILD)/obj/%.o: %.S
	$(COMPILE) -MMD -MP -c $< -o $@

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

endif
