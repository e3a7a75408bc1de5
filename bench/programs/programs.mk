# make bench-programs: real programs under iprof and its peers. Each of these picks a slice:
#   PROGRAMS="png duktape"  VARIANTS="iprof-planned llvm"  THREADS="1 2"  REPEATS=9
# `make bench-programs-build` only compiles, and may be given -j.

VARIANT_TABLE := bench/programs/variants.tsv

TUNED_ON := duktape png sprintf xxhash mujs pcre2 yaml
HELD_OUT := jpeg lexer resize truetype expat lmdb muparser
LARGE    := $(shell awk '/^[a-z]/ { print $$1 }' bench/programs/sources.tsv)
PROGRAMS ?= $(TUNED_ON) $(HELD_OUT)
VARIANTS ?= $(shell awk '/^[a-z]/ && $$1 != $$2 { print $$1 }' $(VARIANT_TABLE))

PROGRAMS_BUILD := $(BUILD)/bench/programs

PROGRAM_INPUTS := $(wildcard bench/programs/*.h)
# The variants asked for and their baselines, in the table's order.
PROGRAM_VARIANTS = $(shell awk -v asked=' $(VARIANTS) ' 'NR == FNR { if (index(asked, " " $$1 " ")) \
    wanted[$$1] = wanted[$$2] = 1; next } $$1 in wanted { print $$1 }' $(VARIANT_TABLE) $(VARIANT_TABLE))

LINT_FLAGS += -idirafter /usr/share

$(LARGE:%=$(PROGRAMS_BUILD)/%.flags): $(PROGRAMS_BUILD)/%.flags: bench/programs/sources.tsv
	$(call step,FETCH) bench/programs/fetch $(PROGRAMS_BUILD) $*

define program_rules
$(PROGRAMS_BUILD)/$(1).bc: $(wildcard bench/programs/$(1).c*) $(PROGRAM_INPUTS) \
    $(if $(filter $(1),$(LARGE)),$(PROGRAMS_BUILD)/$(1).flags)
	$$(call step,CC) bench/programs/compile $(PROGRAMS_BUILD) $(1) bitcode
$(PROGRAMS_BUILD)/$(1)/iprof-%/built: $(PROGRAMS_BUILD)/$(1).bc $(LLI)
	@PATH="$(abspath $(BUILD))/bin:$$$$PATH" bench/programs/compile $(PROGRAMS_BUILD) $(1) iprof-$$*
$(PROGRAMS_BUILD)/$(1)/%/built: $(PROGRAMS_BUILD)/$(1).bc | $(LLI)
	@PATH="$(abspath $(BUILD))/bin:$$$$PATH" bench/programs/compile $(PROGRAMS_BUILD) $(1) $$*
endef
$(foreach program,$(TUNED_ON) $(HELD_OUT),$(eval $(call program_rules,$(program))))

.PHONY: bench-programs-build
bench-programs-build: $(foreach variant,$(PROGRAM_VARIANTS),$(PROGRAMS:%=$(PROGRAMS_BUILD)/%/$(variant)/built))

bench-programs: bench-programs-build
	@PROGRAMS='$(PROGRAMS)' VARIANTS='$(PROGRAM_VARIANTS)' HELD_OUT='$(HELD_OUT)' LARGE='$(LARGE)' \
	    bench/programs/run $(PROGRAMS_BUILD)
