# FILES=... limits the checks to some files, and leaves out that of the layout.

FILES       ?= $(shell find include jit-hooks runtime export tests bench docs .ci .package -type f 2>/dev/null)
LINT_C       = $(filter %.c,$(FILES))
LINT_SCRIPTS = $(shell grep -lE '^(.!.*sh$$|. shellcheck shell)' /dev/null $(filter-out %.c %.h %.md,$(FILES)))

.PHONY: lint lint-style lint-layout
lint: $(if $(filter file,$(origin FILES)),lint-layout) lint-style $(LINT_C:%=lint/%)

lint-layout:
	@.ci/layout

lint-style:
	@echo $(filter %.c %.h %.cpp,$(FILES)) | xargs -r clang-format --dry-run --Werror
	@echo $(LINT_SCRIPTS) | xargs -r shellcheck --external-sources

lint/%: $(PPROF_CODE).h
	@gcc $(SOURCE_FLAGS) $(LINT_FLAGS) $(WARNINGS) -Werror -fsyntax-only $*
	@clang $(SOURCE_FLAGS) $(LINT_FLAGS) $(WARNINGS) -Werror -fsyntax-only $*
	@clang-tidy --quiet $* -- $(SOURCE_FLAGS) $(LINT_FLAGS) -fno-caret-diagnostics
