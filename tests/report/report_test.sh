#!/usr/bin/env bash
# iprof report, against figures worked out in shop.txt.
# Needs: bin/iprof bin/report_fixture
# shellcheck source=tests/report/common.sh
. "$ROOT/tests/report/common.sh"

tsv() {
    iprof report --tsv "$@"
}

total=_ZN4shop5totalEi
shop shop

# Every kind of row, and the same table as the run's own file.
same "$(tsv shop | rows method tier entries block_runs instructions helper_calls hottest_block hottest_block_runs)" \
    "$total,jit,50,400,7100,12,1,350 parse,,400,400,1880,360,0,400 main,,1,101,1004,0,1,100 $total,baseline,2,2,16,0,0,2"
same "$(tsv --by block --name main shop | rows block runs instructions)" "1,100,1000 0,1,4 2,0,0"
same "$(tsv --by helper shop | rows helper method calls wall_ns)" "alloc,parse,360,90000000 lock,$total,7,0 alloc,$total,5,0"
same "$(tsv --by thread shop | rows thread instructions)" "worker-10,5060 worker-1,3466 main,1474"
same "$(tsv --by opcode shop | rows opcode instructions)" "load,800 jump,361 store,361 add,360 const,2"
same "$(tsv --by edge shop | rows from to taken bias_percent)" "1,1,99,99.00 0,1,1,100.00 1,2,0,0.00"
same "$(tsv --by call shop | rows caller callee calls)" "main,parse,100"
same "$(tsv --by timeline --name parse shop | rows start_ms end_ms instructions)" "0,100,880 100,200,1000"
same "$(tsv --by time -n 5 shop | rows kind method cpu_ns ns_per_call)" \
    "helper,alloc,40000000,109589.04 method,$total,25000000,500000.00 method,parse,20000000,50000.00 method,main,10000000,10000000.00 [native],memcpy,5000000,"
for file in methods blocks helpers threads opcodes edges calls time timeline; do
    tsv --by "${file^^}" shop | cmp - "shop/$file.tsv"
done

# Sorting and filters.
same "$(tsv --sort helper_calls --top 2 shop | rows helper_calls)" "360 12"
same "$(tsv --sort METHOD shop | rows method)" "$total $total main parse"
same "$(tsv --threshold 10.04 shop | rows instructions)" "7100 1880 1004"
same "$(tsv --threshold 10.0400001% shop | rows instructions)" "7100 1880"
same "$(tsv --name SHOP::TOTAL --name 'p*e' shop | rows instructions)" "7100 1880 16"
same "$(tsv --module cart --by thread shop | rows thread instructions helper_calls)" "worker-10,5060,7 worker-1,2056,5 main,0,0"
same "$(tsv --name parse --by thread shop | rows thread instructions)" "worker-1,1410 main,470 worker-10,0"
same "$(tsv --name lock --by helper shop | rows helper calls)" "lock,7"
same "$(tsv --name main --by opcode -n 3 shop | rows opcode instructions)" "const,2 jump,1 store,1"
same "$(tsv --thread worker-1 shop | rows instructions)" "2040 1410 16 0"
same "$(tsv --thread worker shop | rows instructions)" "7100 1410 16 0"
same "$(tsv --thread main --by opcode --per-method -n 2 shop | rows method opcode instructions)" "parse,load,200 parse,add,90"

# A quarter of parse's calls come from main, and the rest from no method.
bounds=(instructions_inclusive instructions_inclusive_low instructions_inclusive_high)
same "$(tsv --inclusive --name main shop | rows "${bounds[@]}")" ",1004,10000"
contains "$(iprof report --inclusive shop)" "10.0%..100.0%"

# Bounds within 2% of the total are one figure, which is marked.
fixture tree 'thread|t' 'method|top' 'block|1|1' 'calls|big|1' 'calls|small|1' 'method|big' 'block|900|1' 'calls|shared|1' \
    'method|small' 'block|79|1' 'calls|shared|9' 'method|shared' 'block|2|10'
same "$(tsv --inclusive tree | rows "${bounds[@]}")" "1000,1000,1000 900,900,920 79,79,99 20,20,20"
same "$(tsv --callees big tree | rows "${bounds[@]}")" "0,0,20"
contains "$(tsv --inclusive tree | rows estimated_columns)" instructions_inclusive
contains "$(iprof report --inclusive tree)" "~instructions_inclusive"
same "$(tsv --callers alloc shop | rows method calls)" "parse,360 $total,5"
same "$(tsv --callees 'shop::total(int) [jit]' shop | rows method calls)" "lock,7 alloc,5"
refused "shop::total(int) [baseline] (cart)" iprof report --callees total shop
refused "no method is named 'nothing'" iprof report --callers nothing shop

# Inclusive shares are of all the time, even that which no sample placed.
fixture lost 'thread|t' 'method|f' 'block|1|1' 'time|1000' 'time|3000|unplaced' 'method|idle' 'block|1|1'
contains "$(iprof report --inclusive --sort cpu_ns_inclusive lost | grep ' f$' | sed -n 1p)" 25.0%
lacks "$(iprof report lost | sed '1,/^Where/d')" idle

# Counters and machine code.
printf 'adds: mnemonic=add\r\n' >counters
same "$(tsv --counters counters -c 'jumps: mnemonic=jmp' shop 2>err | rows adds jumps)" "350,0 0,0 100,100 0,0"
contains "$(cat err)" "leave out 116 instructions"
same "$(tsv --counters counters --by thread shop | rows adds)" "250 100 100"
same "$(tsv --counters counters --by block --sort adds -n 2 shop | rows method block adds)" "$total,1,350 main,1,100"
same "$(tsv --by mnemonic --name main shop | rows mnemonic instructions)" "add,100 jmp,100 mov,100 push,1"
same "$(tsv --by class --module cart -n 1 shop | rows class instructions)" "arithmetic,350"
same "$(tsv --by class --per-method --name main shop | rows machine_instructions machine_per_instruction load)" "301,0.30,100"
contains "$(iprof report --by class --per-method --name main shop)" "33.2%"
refused "already has a column 'entries'" iprof report -c 'entries: mnemonic=add' shop
refused "already has a column 'runs'" iprof report -c 'runs: mnemonic=add' -o out shop

# Two exits leave after the same instruction.
fixture guards 'thread|t' 'method|f' 'block|2|10' 'opcodes|guard|add' 'exit|1|3' 'reason|null' 'exit|1|4'
same "$(tsv --by opcode guards | rows opcode instructions)" "guard,10 add,3"

# A spreadsheet would run or convert a name that starts with one of these.
for first in = + - @ '#' "'" ' '; do
    rm -rf formula
    fixture formula 'thread|t' "method|${first}f" 'block|1|1'
    same "$(tsv formula | rows method)" "$(printf '\\%03of' "'$first")"
done

# Estimates and lost detail are never silent.
fixture guessed 'thread|t' 'method|f|||1' 'block|1|5'
same "$(iprof export --format folded -o - guessed)" "[estimated];f 5"
shop rough 's/^method\tparse$/&\t\t\t1/; s/^thread\tworker-10$/&\tpooled/'
for by in method block helper time; do
    same "$(tsv --by $by --name parse rough | rows estimate)" 1
done
same "$(tsv --name main rough | rows estimate)" 0
contains "$(tsv --by opcode rough | rows opcode estimate)" "add,1 const,0"
contains "$(tsv --by thread rough | rows thread estimate)" "main,1"
contains "$(iprof report rough)" "~ parse"
contains "$(iprof annotate parse rough)" "~10.0% left early; ~360 calls to alloc"
contains "$(iprof export --format dot -o - rough)" "self ~1880 (18.8%)"
contains "$(iprof export --format dot --measure cpu_ns -o - shop)" "self ~20000000 (20.0%)"
contains "$(iprof report --thread worker-10 rough 2>&1)" "'worker-10') were pooled"
lacks "$(iprof report --thread worker-1 rough 2>&1)" pooled
same "$(tsv --by thread --thread worker-10 rough | rows instructions pooled)" "5060,1"

# An export repeats what a report warns of.
fixture phase 'flags|9' 'thread|t' 'method|f' 'block|1|1'
iprof report phase 2>warnings
contains "$(cat warnings)" "this is a dump"
iprof export --format callgrind -o phase.callgrind phase
same "$(iprof report phase.callgrind 2>&1 >/dev/null)" "$(cat warnings)"

# A simulator's blocks are known by their offsets.
fixture guest 'thread|t' 'method|f|||4' 'block|2|9' 'offset|28' 'method|f' 'block|3|1' 'offset|0'
same "$(tsv guest | rows entries hottest_block_offset)" "1,28"
contains "$(iprof report --by block guest)" "f+0x1c"

# Callgrind files: two functions share a name, and threads share a position.
printf '%s\n' 'events: Ir Dr' 'thread: 1' 'fl=/a/one.c' 'fn=init' '3 10 1' 'fl=/a/two.c' 'fn=init' '4 7 2' >1.callgrind
printf '%s\n' 'events: Ir Dr' 'thread: 2' 'fl=/a/one.c' 'fn=init' '3 5 0' >2.callgrind
same "$(tsv ./?.callgrind | rows method method_source Ir Dr)" "init,/a/one.c,15,1 init,/a/two.c,7,2"
same "$(tsv --by block ./?.callgrind | rows line Ir)" "3,15 4,7"
same "$(tsv --by thread ./?.callgrind | rows Ir)" "17 5"
contains "$(iprof report --callers 'init in two.c' 1.callgrind)" "Callers of init in /a/two.c"

# The terminal.
report=$(iprof report shop)
contains "$report" "shop: 10,000 instructions (bytecode), 100.00 ms of CPU time (sampled)"
contains "$report" "shop::total(int) [jit] (cart)"
contains "$report" "[native] memcpy"
shop plain 's/^unit.*/unit\tinstruction/'
contains "$(iprof report plain)" "10,000 instructions, "
lacks "$report" $'\e'
lacks "$(LC_ALL=C iprof report shop)" "█"
sed 's/^/method\t/; s/$/&日本語日本語日本語日本語日本語日本語日本語日本語\nblock\t1\t1/; 1i thread\tt' "$ROOT/tests/report/names.txt" | report_fixture names
lacks "$(iprof report -n 0 names)" $'\e'
for width in 40 80 120; do
    for profile in shop names; do
        widest=$(COLUMNS=$width iprof report -n 0 $profile | wc -L)
        ((widest <= width)) || die "$profile is wider than $width"
    done
done

# A name is cut last, and whatever is printed can be typed back.
long=org.example.billing.InvoiceRepository.findAllByCustomer
fixture wordy 'thread|t' "method|$long|billing.jar" 'block|1|9' 'method|caf%01e|cafe.jar' 'block|1|7' \
    'method|_ZNSt6vectorIN4shop4ItemESaIS1_EE17_M_realloc_insertIJRKS1_EEEvN9__gnu_cxx17__normal_iteratorIPS1_S3_EEDpOT_' 'block|1|5' \
    'method|init|a.so' 'block|1|3' 'method|init|b.so' 'block|1|2'
contains "$(COLUMNS=80 iprof report wordy)" "  $long"$'\n'
contains "$(COLUMNS=80 iprof report wordy)" "init (b.so)"
for locale in C C.UTF-8; do
    for width in 45 80; do
        LC_ALL=$locale COLUMNS=$width iprof report wordy | sed -n '3,7s/.*  //p' >printed
        same "$(while read -r name; do tsv --method "$name" wordy | rows instructions && echo; done <printed | xargs)" "9 7 5 3 2"
    done
done
contains "$(iprof annotate 'org.ex…findAllByCustomer' wordy)" "9 entries"
contains "$(iprof report --callers '[native] memcpy' shop)" 'Callers of memcpy'

contains "$(TERM=xterm script -qec 'iprof report shop' /dev/null)" $'\e['
lacks "$(NO_COLOR=1 TERM=xterm script -qec 'iprof report shop' /dev/null)" $'\e['

# Mistakes.
refused "--by takes method, block" iprof report --by widget shop
refused "--sort takes method" iprof report --sort speed shop
refused "no thread is named 'gc'" iprof report --thread gc shop
refused "no method matches --name 'zz'" iprof report --name zz shop
refused "--inclusive goes with" iprof report --inclusive --by block shop
refused "IPROF_TIME=1" iprof report --by time guest
refused "no machine code" iprof report --by class guest
refused "new or empty folder" iprof report -o shop shop
exits 2 iprof report shop >/dev/full
contains "$(ulimit -f 0 && exits 2 iprof report -o deep/er shop 2>&1)" "deep/er was not written"
same "$(ls -A deep)" ""
