# shellcheck shell=bash
# shellcheck source=tests/support/check.sh
. "$ROOT/tests/support/check.sh"
export LC_ALL=C.UTF-8
unset COLUMNS NO_COLOR

# shop FOLDER [SED_SCRIPT] writes the profile in shop.txt, edited.
shop() {
    sed -e "${2-}" "$ROOT/tests/report/shop.txt" | report_fixture "$1"
}

# fixture FOLDER LINE... writes a profile from lines whose fields are separated by |.
fixture() {
    printf '%s\n' "${@:2}" | tr '|' '\t' | report_fixture "$1"
}

# rows COLUMN... prints those columns of the TSV on stdin as "a,b c,d".
rows() {
    awk -F '\t' -v wanted="$*" '
        NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; count = split(wanted, names, " "); next }
        { for (i = 1; i <= count; i++) printf "%s%s", (i > 1 ? "," : NR > 2 ? " " : ""), $at[names[i]] }
        END { for (i = 1; i <= count; i++) if (!at[names[i]]) exit 1; exit !NR }' || die "a column of '$*' is missing"
}

# refused PART COMMAND... expects status 2, with PART in the message.
refused() {
    exits 2 "${@:2}" >refused.out 2>refused.err
    contains "$(cat refused.err)" "$1"
}
