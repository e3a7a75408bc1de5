# make            the library, the command, and each adapter whose packages are present
# make deps       install every package that the targets below need (Debian or Ubuntu)
# make demo       profile the example VM
# make test       build and run the tests; ONLY=regex and SKIP=regex pick some by path
# make lint       formatting, static analysis, and both compilers' warnings as errors
# make bench      every benchmark; bench-NAME runs one
# make fuzz       every fuzzer, for FUZZ_SECONDS each; fuzz-NAME runs one
# make install    honours PREFIX and DESTDIR
# make dist deb   a source tarball, and a Debian package, in build/
#
# SANITIZE=address,undefined or SANITIZE=thread builds with sanitizers; give it its own BUILD folder.

# The rules below look for packages as they are read, so goals beside `deps` are left to a second make.
ifneq ($(filter deps,$(MAKECMDGOALS)),)

OTHER_GOALS := $(filter-out deps,$(MAKECMDGOALS))
.PHONY: deps $(OTHER_GOALS)
$(OTHER_GOALS): deps ; @:
deps:
	.ci/deps
	tests/emit/arm64-packages
	$(if $(OTHER_GOALS),+@$(MAKE) --no-print-directory $(OTHER_GOALS))

else

VERSION := $(shell sed -n 's/^.define IPROF_VERSION "\(.*\)"/\1/p' include/iprof/iprof.h)
SONAME  := libiprof.so.$(firstword $(subst ., ,$(VERSION)))
BUILD   ?= build
CFLAGS  ?= -O2 -g
OBJCOPY ?= objcopy
PKG_CONFIG ?= pkg-config

PREFIX     ?= /usr/local
BINDIR     ?= $(PREFIX)/bin
LIBDIR     ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR    ?= $(PREFIX)/share

WARNINGS    := -Wall -Wextra -Wconversion
SOURCE_FLAGS = -std=c11 -D_GNU_SOURCE -I. -Iinclude -isystem $(BUILD)/generated \
               -DINSTALLED_COMMAND='"$(BINDIR)/iprof"' -DINSTALLED_LIBDIR='"$(LIBDIR)"' $(CPPFLAGS)
SANITIZERS  := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer) \
               $(if $(filter thread,$(SANITIZE)),-Wno-tsan)
COMPILE      = $(CC) $(SOURCE_FLAGS) $(WARNINGS) -fPIC -fvisibility=hidden $(SANITIZERS) $(CFLAGS)
LINK         = $(CC) $(SANITIZERS) $(CFLAGS) $(LDFLAGS) -pthread

# $(call objects,SOURCES) and $(call have,PKG-CONFIG NAMES)
objects = $(patsubst %,$(BUILD)/obj/%.o,$(basename $(1)))
have    = $(shell $(PKG_CONFIG) --exists $(1) 2>/dev/null && echo yes)

LIBRARY     := $(BUILD)/lib/libiprof.so
USE_LIBRARY  = -L$(BUILD)/lib -liprof -Wl,-rpath,'$$ORIGIN/../lib'
COMMAND     := $(BUILD)/bin/iprof

# Each .mk file below adds its own targets, and may add to these.
PRODUCTS      := # built by plain `make`
GENERATED     := # headers that lint needs
LINT_FLAGS    := # include paths that lint needs
COMMAND_LIBS  := # what those sources link
COMMAND_NEEDS := # their pkg-config names
TEST_NEEDS    := # built before the tests run
BENCHES       := # names of bench-NAME targets
FUZZERS       := # NAME for each tests/fuzz/NAME.c
INSTALLS      := # further install-NAME targets

.PHONY: all products clean
.DELETE_ON_ERROR:
.SECONDARY:
all: products

include  runtime/library.mk
include $(wildcard jit-hooks/adapters/*/*.mk docs/examples/*/*.mk tests/*/*.mk bench/*/*.mk)
include export/command.mk tests/tests.mk bench/bench.mk $(wildcard .package/*.mk) .ci/lint.mk

products: $(PRODUCTS)

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c $< -o $@

$(BUILD)/obj/%.o: %.S
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c $< -o $@

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

endif
