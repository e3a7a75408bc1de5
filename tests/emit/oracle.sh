# shellcheck shell=bash
# An oracle prints lines of: table, row, column, count. These put a profile's tables in the same form.
# shellcheck source=tests/support/check.sh
source "$ROOT/tests/support/check.sh"

# counts_in TSV TABLE COLUMN... prints the cells that are not zero, summed by row.
counts_in() {
    awk -F '\t' -v table="$2" -v columns="${*:3}" '
        NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; split(columns, wanted, " ")
                  for (i in wanted) if (!at[wanted[i]] || !at[table]) exit 1
                  next }
        { for (i in wanted) sum[$at[table] "\t" wanted[i]] += $at[wanted[i]] }
        END { for (cell in sum) if (sum[cell]) printf "%s\t%s\t%.0f\n", table, cell, sum[cell] }' "$1"
}

# agrees ORACLE_FILE TSV TABLE COLUMN...
agrees() {
    local IFS='|' expected actual
    expected=$(grep -E "^$3"$'\t[^\t]*\t'"(${*:4})"$'\t' "$1" | sort)
    IFS=' '
    actual=$(counts_in "${@:2}" | sort)
    diff <(echo "$expected") <(echo "$actual") || die "$2 differs from the oracle"
}
