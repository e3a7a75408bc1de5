# shellcheck shell=bash
# Commands, options and their choices come from --help, so this never falls behind.
_iprof() {
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} command=${COMP_WORDS[1]} choices=
    if ((COMP_CWORD == 1)); then
        choices=$("$1" --help | sed -n 's/^  \([a-z]\+\) .*/\1/p')
    elif [[ $word == -* ]]; then
        choices=$("$1" "$command" --help 2>/dev/null | sed -n 's/^  ... \(--[a-z-]\+\).*/\1/p')
    elif [[ $previous =~ ^--[a-z-]+$ ]]; then
        # Choices are listed as a|b, or as "a, b or c" after the option or in a line "ARGUMENT is ...".
        choices=$("$1" "$command" --help 2>/dev/null | awk -v option="$previous" '
            function list(text) { if (match(text, /^[a-z]+(, [a-z]+)+ or [a-z]+/)) print substr(text, 1, RLENGTH) }
            /,$/ { getline rest; $0 = $0 " " rest }
            { $0 = /^ / ? substr($0, 7) : $0 }
            $1 == option { name = $2; if (name ~ /[|]/) print name; $1 = $2 = ""; list(substr($0, 3)) }
            $1 == name && $2 == "is" { list(substr($0, length(name) + 5)) }' | sed 's/[,|]\| or / /g')
    elif [[ $command == ctl || $command == top ]] && ((COMP_CWORD == 2)); then
        choices=$("$1" top | awk '$1 + 0 { print $1 }')
    elif [[ $command == ctl ]] && ((COMP_CWORD == 3)); then
        choices='on off zero dump status'
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _iprof iprof
