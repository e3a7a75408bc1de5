#!/usr/bin/env bash
# Folders in their real readers: gnuplot, an XML parser and Gnumeric.
# Needs: bin/iprof bin/report_fixture
# shellcheck source=tests/report/common.sh
. "$ROOT/tests/report/common.sh"

# draw ARGUMENT... runs gnuplot, which must not even warn.
draw() {
    same "$(gnuplot "$@" 2>&1)" ""
}

charts() {
    (cd "./$1" && echo ./*."$2" | sed "s|\./||g; s|\.$2||g")
}

# texts FILE... prints what SVG files say, and fails unless they are well formed.
texts() {
    xmllint --xpath '//*[local-name() = "text"]//text()' "$@" | sed 's/&lt;/</g; s/&gt;/>/g; s/&amp;/\&/g'
}

# From any folder, whatever its name.
# shellcheck disable=SC2016 # The backticks are the point.
odd='|touch PWNED;`touch PWNED` é'
shop "$odd"
draw "./$odd/plot.gp"
same "$(charts "$odd" png)" "blocks coverage exits flame helpers methods opcodes threads time timeline"
same "$(head -c 4 "./$odd/methods.png" | tail -c 3)" PNG
(cd "./$odd" && draw -c plot.gp svg)
contains "$(texts "./$odd/methods.svg")" "7,100   71.0%"
contains "$(texts "./$odd/helpers.svg")" "365"
contains "$(texts "./$odd/time.svg")" "cpu_ns (sampled)"
contains "$(texts "./$odd/timeline.svg")" "parse"
contains "$(texts "./$odd/flame.svg")" "parse  ≥18.8%"
contains "$(texts "./$odd/methods.svg")" "shop::total(…) [jit]"
lacks "$(texts "./$odd"/*.svg)" estimate

iprof report -c 'adds: mnemonic=add' -o more "./$odd" >/dev/null
draw -c "$PWD/more/plot.gp" svg
contains "$(texts more/methods-adds.svg)" "350   77.8%"
contains "$(texts more/method_classes.svg)" arithmetic
same "$(rows adds <more/methods.tsv)" "350 0 100 0"

shop rough 's/^method\tparse$/&\t\t\t1/; s/^unit.*/flags\t1/'
draw -c rough/plot.gp svg
contains "$(texts rough/methods.svg)" "~1,880"
for chart in rough/*.svg; do
    contains "$(texts "$chart")" INCOMPLETE
done

# Nothing, next to nothing, and many long names.
fixture empty ''
fixture cold 'thread|t' 'method|f' 'block|1|0'
for folder in empty cold; do
    contains "$(gnuplot $folder/plot.gp 2>&1)" "nothing to draw"
    same "$(cd $folder && echo *)" "blocks.tsv helpers.tsv methods.tsv opcodes.tsv plot.dat plot.gp profile.iprof threads.tsv"
done
fixture one 'thread|t' 'method|f' 'block|1|1'
draw -c one/plot.gp svg
awk 'BEGIN { print "thread\tt"; for (i = 1; i <= 20000; i++)
    printf "method\torg.example.a.long.package.name.Factory%d.make(Ljava/lang/String;Ljava/util/Map;)V\nblock\t1\t%d\n", i, i }' |
    report_fixture many
draw -c many/plot.gp svg
contains "$(texts many/methods.svg)" "Factory20000.make(…)V"
(($(wc -c <many/plot.dat) < 20000)) || die "the charts' data grows with the profile"

# Hostile names, as every kind of name.
mapfile -t names <"$ROOT/tests/report/names.txt"
hostile() {
    local name runs=100
    printf 'program\t%s\nunit\t%s\nthread\t%s\n' "${names[5]}" "${names[6]}" "${names[7]}"
    for name; do
        printf 'method\t%s\nblock\t1\t%d\nopcodes\t%s\nhelper\t%s\t1\ntick\t0\t1\t%d\n' \
            "$name" $((runs--)) "$name" "$name" "$runs"
    done
}
hostile "${names[@]}" | report_fixture names
hostile "${names[@]:20}" | report_fixture rest
hostile "${names[@]:40}" | report_fixture last
draw -c last/plot.gp svg
draw -c names/plot.gp svg
LC_ALL=C draw -c rest/plot.gp svg
texts names/*.svg rest/*.svg last/*.svg >drawn
for name in "${names[@]}"; do
    [[ $name == *%* ]] || grep -qF -e "$name" drawn || die "'$name' was not drawn as it is"
done
grep -qF '100%s %n %d' drawn
same "$(find . -name PWNED)" ""

# Words in a script that has digits of its own stay as typed, and its numbers do not.
same "$(cells names/methods.tsv method | grep -cxF -e สวัสดี -e งง -e नमस्ते -e დედა)" 4
same "$(cells names/methods.tsv method | grep -cxF -e ๑๒๓ -e १२.५ -e ١٢ || true)" 0

# Each name decodes to itself, and Gnumeric keeps each as the same text.
mapfile -t written < <(cells names/methods.tsv method)
same "${#written[@]}" "${#names[@]}"
for i in "${!names[@]}"; do
    typed=${names[i]//\\/\\\\}
    same "$(printf %b "${written[i]//\\/\\0}")" "$(printf %b "${typed//%/\\x}")"
done
contains "${written[*]}" "<init> [native] Größe 日本語のメソッド 0x7f12ab t1"
ssconvert -T Gnumeric_XmlIO:sax:0 names/methods.tsv sheet.xml
same "$(xmllint --xpath '//*[local-name() = "Cell" and @Col = 0 and @ValueType = 60]/text()' sheet.xml |
    sed 's/&lt;/</g; s/&gt;/>/g; s/&amp;/\&/g')" "$(cut -f 1 names/methods.tsv)"
