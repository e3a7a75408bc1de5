#!/usr/bin/env bash
# Needs: bin/iprof bin/emit_checks bin/forms_host
# shellcheck source=tests/emit/forms.sh
source "$ROOT/tests/emit/forms.sh"

check_sequences env
check_walks env
check_walk env sharded 64 contexts

# A processor without XSAVE takes another way through the thread check. Sanitizers do not run under QEMU.
if [ "$(uname -m)" = x86_64 ] && [ -z "$SANITIZE" ]; then
    IPROF=1 qemu-x86_64 -cpu Nehalem "$BUILD/bin/emit_checks"
fi
