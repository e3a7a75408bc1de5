# FILES=... limits the checks to some files, and leaves out that of the layout.

# Each release of these tools formats and warns differently. Debian 12 and 13 both have these ones.
LINT_GCC  := gcc-12
LINT_LLVM := 19

# A tenth of the analyzer's usual number of steps for each function, which would take a third of CI's time.
ANALYZER_BUDGET := -Xclang -analyzer-config -Xclang max-nodes=20000

FILES       ?= $(shell find include jit-hooks runtime export tests bench docs .ci .package -type f 2>/dev/null)
LINT_C       = $(filter %.c,$(FILES))
LINT_SCRIPTS = $(shell grep -lE '^(.!.*sh$$|. shellcheck shell)' /dev/null $(filter-out %.c %.h %.md,$(FILES)))

.PHONY: format lint lint-style lint-layout
lint: $(if $(filter file,$(origin FILES)),lint-layout) lint-style $(LINT_C:%=lint/%)

format:
	@echo $(filter %.c %.h %.cpp,$(FILES)) | xargs -r clang-format-$(LINT_LLVM) -i

lint-layout:
	@.ci/layout

lint-style:
	@echo $(filter %.c %.h %.cpp,$(FILES)) | xargs -r clang-format-$(LINT_LLVM) --dry-run --Werror || \
	    { echo "'make format' mends these." >&2 && false; }
	@echo $(LINT_SCRIPTS) | xargs -r shellcheck --external-sources

lint/%: $(PPROF_CODE).h $(EMBED_HEADER)
	@$(LINT_GCC) $(SOURCE_FLAGS) $(LINT_FLAGS) $(WARNINGS) -Werror -fsyntax-only $*
	@clang-$(LINT_LLVM) $(SOURCE_FLAGS) $(LINT_FLAGS) $(WARNINGS) -Wno-enum-enum-conversion -Wno-enum-float-conversion \
	    -Werror -fsyntax-only $*
	@clang-tidy-$(LINT_LLVM) --quiet $* -- $(SOURCE_FLAGS) $(LINT_FLAGS) -fno-caret-diagnostics $(ANALYZER_BUDGET)
