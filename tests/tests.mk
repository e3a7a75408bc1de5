# tests/AREA/NAME_test.c   a cmocka program, which may use internal headers
# tests/AREA/NAME_test.sh  a script that drives the built products
# tests/AREA/NAME_host.c   a program for tests to run, linked to libiprof.so; built as bin/NAME_host
#
# A test's "Needs:" comment lists what to build for it: paths under $(BUILD), or targets. See also programs.mk.

ONLY ?= .
SKIP ?= ^$$

TEST_SOURCES := $(shell ls tests/*/*_test.c tests/*/*_test.sh 2>/dev/null | grep -E '$(ONLY)' | grep -vE '$(SKIP)')
TESTS        := $(patsubst %.c,$(BUILD)/%,$(TEST_SOURCES))
TEST_NEEDS   := $(shell sed -nE 's,^(.|/\*) Needs: ([^*]*).*,\2,p' /dev/null $(TEST_SOURCES))
HOST_SOURCES := $(wildcard tests/*/*_host.c)
HOSTS        := $(patsubst %.c,$(BUILD)/bin/%,$(notdir $(HOST_SOURCES)))

.PHONY: test
test: $(TESTS) $(foreach need,$(TEST_NEEDS),$(if $(findstring /,$(need)),$(BUILD)/)$(need))
	@BUILD=$(abspath $(BUILD)) SANITIZE=$(SANITIZE) tests/run $(TESTS)

# Archives, from which a test, fuzzer or benchmark links only what it uses.
EXPORT_ARCHIVE  := $(BUILD)/obj/export.a
COMMAND_ARCHIVE := $(BUILD)/obj/command.a
GUEST_ARCHIVE   := $(BUILD)/obj/guest.a
TEST_ARCHIVE    := $(BUILD)/obj/tests.a

$(EXPORT_ARCHIVE): $(EXPORT_OBJECTS)
$(COMMAND_ARCHIVE): $(filter-out %/main.o,$(COMMAND_OBJECTS)) $(PPROF_CODE).o
$(GUEST_ARCHIVE): $(GUEST_OBJECTS)
$(TEST_ARCHIVE): $(call objects,$(filter-out %_test.c,$(wildcard tests/support/*.c))) $(RUNTIME_OBJECTS)
$(EXPORT_ARCHIVE) $(COMMAND_ARCHIVE) $(GUEST_ARCHIVE) $(TEST_ARCHIVE):
	$(ARCHIVE)

# A rule's objects, and then its archives in any order.
OBJECTS_AND_ARCHIVES = $(filter %.o,$^) -Wl,--start-group $(filter %.a,$^) -Wl,--end-group

$(BUILD)/tests/%_test: $(BUILD)/obj/tests/%_test.o $(TEST_ARCHIVE) $(COMMAND_ARCHIVE) $(EXPORT_ARCHIVE)
	$(LINK) $(OBJECTS_AND_ARCHIVES) $(TEST_LIBS) $(COMMAND_LIBS) -lcmocka -o $@

$(foreach source,$(HOST_SOURCES),$(eval $(BUILD)/bin/$(notdir $(source:.c=)): $(call objects,$(source))))
$(HOSTS): $(LIBRARY)
	$(LINK) $(filter %.o,$^) $(USE_LIBRARY) $(TEST_LIBS) -o $@
