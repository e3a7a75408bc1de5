#!/usr/bin/env bash
# What the example VM's programs compute, and what it says of bad ones.
# Needs: bin/example-vm
# shellcheck source=tests/support/check.sh
source "$ROOT/tests/support/check.sh"

# gives STATUS OUTPUT PROGRAM, where PROGRAM may hold printf's escapes.
gives() {
    printf '%b' "$3" >p.tiny
    exits "$1" example-vm p.tiny >jit 2>&1
    exits "$1" example-vm --interpret p.tiny >interpreted 2>&1
    same "$(paste -sd ' ' jit)" "$2"
    cmp jit interpreted
}

gives 0 '14 20 1 3 2' 'fn main() { print(2+3*4) print((2+3)*4) print(7-4-2) print(17/5) print(17%5) }'
gives 0 '1 0 1 0 1 0' 'fn main() { print(1<2) print(1>2) print(2<=2) print(1>=2) print(3==3) print(3!=3) }'
gives 0 '18446744073709551615 4294967295 1' 'fn main() { x = print(0 - 1) print(sqrt(x)) print(x > 1) }'
gives 0 '1 2 3' 'fn main() { a = 1 b = a a = 2 c = f(a, b) print(b) print(a) print(c) } fn f(x, y) { return x + y }'
gives 0 '0 5' 'fn main() { set(1, 5) spawn f(1) print(wait()) print(get(65537)) } fn f(i) { return get(i) }'
gives 0 7 '\xEF\xBB\xBF# Größe\r\n\r\nFN Main ( )\r\n{\r\n\tX = 7 # seven\r\n  PRINT(x)\r\n}\r\n'
gives 0 7 '# old\rfn main() { print(7) }'

gives 1 'p.tiny:3: division by zero' 'fn main() {\r\n\r\n x = 1 / 0 }'
gives 1 'p.tiny:2: the recursion is too deep' '\nfn main() { main() }'

gives 2 "p.tiny: there is no function 'main'" ''
gives 2 "p.tiny:2: there is no function 'f'" 'fn main() {\n f() }'
gives 2 "p.tiny:1: 'main' is defined twice" 'fn main() {} fn main() {}'
gives 2 "p.tiny:1: 'x' has no value here" 'fn main() { if 1 { x = 1 } print(x) }'
gives 2 "p.tiny:1: 'set' has 1 argument(s) here and 2 elsewhere" 'fn main() { set(1) }'
gives 2 "p.tiny:1: 'get' is a helper, not a function" 'fn get(i) {}'
gives 2 "p.tiny:1: expected a statement or '}', but the file ends" 'fn main() {\n\n'
gives 2 "p.tiny:1: expected a statement or '}', not ';'" 'fn main() { x = 1; }'
gives 2 "p.tiny:1: '18446744073709551616' is not a decimal number below 2^64" 'fn main() { x = 18446744073709551616 }'
gives 2 'p.tiny:1: byte 0xC2 is not printable ASCII, which only comments may hold' 'fn\xC2\xA0main() {}'
gives 2 'p.tiny: has NUL bytes: save it as UTF-8 text, not UTF-16' '\xFF\xFEf\0n\0'
gives 2 'p.tiny:1: nested more than 200 deep' "fn main() { x = $(printf '(%.0s' {1..9999})"
gives 2 'p.tiny:1: more than 250 variables and temporaries' "fn main() { $(printf 'v%s = 1 ' {1..251}) }"

contains "$(exits 2 example-vm missing.tiny 2>&1)" 'missing.tiny: No such file'
contains "$(exits 2 example-vm /dev/zero 2>&1)" 'larger than'
contains "$(exits 2 example-vm --help 2>&1)" usage
