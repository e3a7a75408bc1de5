# Programs for the tests here, and their AArch64 builds, which run under qemu-user.

EMIT_CHECKS := $(addprefix tests/emit/,checks.c clobbers.c cuts.c refusals.c machine.c machine_x86_64.S machine_aarch64.S)
ARM64_ROOT  := $(abspath build/arm64-packages)/usr
ARM64_LIBS  := $(ARM64_ROOT)/lib/aarch64-linux-gnu
TEST_NEEDS  += $(BUILD)/bin/emit_checks $(BUILD)/bin/vm_oracle
TEST_NEEDS  += $(if $(shell echo tests/emit/aarch64_test.sh | grep -E '$(ONLY)'),arm64-programs)

$(BUILD)/bin/emit_checks: $(call objects,$(EMIT_CHECKS)) $(RUNTIME_OBJECTS) $(EXPORT_ARCHIVE)
	@mkdir -p $(@D)
	$(LINK) -Wl,--wrap=iprof_thread_attach,--wrap=iprof_site_call,--wrap=registry_add_code $^ $(LIBRARY_LIBS) -lcmocka -o $@

$(BUILD)/bin/vm_oracle: $(call objects,tests/emit/vm_oracle.c $(addprefix docs/examples/vm/,compile scan errors helpers))
	@mkdir -p $(@D)
	$(LINK) $^ -o $@

# The arm64 headers must come first: the host's ck_md.h would leave out the fences that AArch64 needs.
.PHONY: arm64-programs
arm64-programs:
	tests/emit/arm64-packages
	$(MAKE) BUILD=build/arm64 CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar SANITIZE= CFLAGS='-O2 -g' \
	    CPPFLAGS='-isystem $(ARM64_ROOT)/include -isystem $(ARM64_ROOT)/include/aarch64-linux-gnu' \
	    LDFLAGS='-L$(ARM64_LIBS) -Wl,-rpath-link,$(ARM64_LIBS)' build/arm64/bin/emit_checks build/arm64/bin/forms_host
