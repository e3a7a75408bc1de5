# FILES=... limits the checks to some files.

FILES       ?= $(shell find include jit-hooks runtime export tests bench docs .ci .package -type f 2>/dev/null)
LINT_C       = $(filter %.c,$(FILES))
LINT_SCRIPTS = $(shell grep -lE '^(.!.*sh$$|. shellcheck shell)' /dev/null $(filter-out %.c %.h %.md,$(FILES)))

.PHONY: lint lint-style
lint: lint-style $(LINT_C:%=lint/%)

lint-style:
	@echo $(filter %.c %.h %.cpp,$(FILES)) | xargs -r clang-format --dry-run --Werror
	@echo $(LINT_SCRIPTS) | xargs -r shellcheck --external-sources

lint/%: $(GENERATED)
	@gcc $(SOURCE_FLAGS) $(LINT_FLAGS) $(WARNINGS) -Werror -fsyntax-only $*
	@clang $(SOURCE_FLAGS) $(LINT_FLAGS) $(WARNINGS) -Werror -fsyntax-only $*
	@clang-tidy --quiet $* -- $(SOURCE_FLAGS) $(LINT_FLAGS) -fno-caret-diagnostics
