# make bench-programs: real programs under iprof and its peers. Each of these picks a slice:
#   PROGRAMS="png duktape"  VARIANTS="iprof-planned llvm"  THREADS="1 2"  REPEATS=9
# `make bench-programs-build` only compiles, and may be given -j.

VARIANT_TABLE := bench/programs/variants.tsv

TUNED_ON := duktape png sprintf xxhash
HELD_OUT := jpeg lexer resize truetype
PROGRAMS ?= $(TUNED_ON) $(HELD_OUT)
VARIANTS ?= $(shell awk '/^[a-z]/ && $$1 != $$2 { print $$1 }' $(VARIANT_TABLE))

PROGRAMS_BUILD := $(BUILD)/bench/programs
PROGRAM_FLAGS  := -std=c11 -D_GNU_SOURCE -I. -idirafter /usr/share
PROGRAM_INPUTS := $(wildcard bench/programs/*.h)
# The variants asked for and their baselines, in the table's order.
PROGRAM_VARIANTS = $(shell awk -v asked=' $(VARIANTS) ' 'NR == FNR { if (index(asked, " " $$1 " ")) \
    wanted[$$1] = wanted[$$2] = 1; next } $$1 in wanted { print $$1 }' $(VARIANT_TABLE) $(VARIANT_TABLE))

LINT_FLAGS += -idirafter /usr/share

$(PROGRAMS_BUILD)/%.bc: bench/programs/%.c $(PROGRAM_INPUTS)
	$(call step,CC) clang $(PROGRAM_FLAGS) -O2 -fPIE -c -emit-llvm $< -o $@

define program_rules
$(PROGRAMS_BUILD)/$(1)/iprof-%/built: $(PROGRAMS_BUILD)/$(1).bc $(LLI)
	@PATH="$(abspath $(BUILD))/bin:$$$$PATH" bench/programs/compile $(PROGRAMS_BUILD) $(1) iprof-$$*
$(PROGRAMS_BUILD)/$(1)/%/built: $(PROGRAMS_BUILD)/$(1).bc | $(LLI)
	@PATH="$(abspath $(BUILD))/bin:$$$$PATH" FLAGS='$(PROGRAM_FLAGS)' bench/programs/compile $(PROGRAMS_BUILD) $(1) $$*
endef
$(foreach program,$(TUNED_ON) $(HELD_OUT),$(eval $(call program_rules,$(program))))

.PHONY: bench-programs-build
bench-programs-build: $(foreach variant,$(PROGRAM_VARIANTS),$(PROGRAMS:%=$(PROGRAMS_BUILD)/%/$(variant)/built))

bench-programs: bench-programs-build
	@PROGRAMS='$(PROGRAMS)' VARIANTS='$(PROGRAM_VARIANTS)' HELD_OUT='$(HELD_OUT)' bench/programs/run $(PROGRAMS_BUILD)
