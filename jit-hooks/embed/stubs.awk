# awk -v form=FORM -f stubs.awk off.h HEADER... writes something for each function that the headers declare:
#   name       its name
#   disabled   a definition that does nothing, for IPROF_DISABLE; likewise for each inline hook
#   embedded   a definition that calls the library if it is loaded, for iprof_embed.h

# Sets the strings type, name, parameters and arguments from a prototype.
function parse(prototype,    count, list, i) {
    gsub(/ +/, " ", prototype)
    sub(/\( /, "(", prototype)
    if (prototype !~ /^[^()]*iprof_[a-z0-9_]+\([^().]*\);?$/) {
        print FILENAME ": cannot forward " prototype ": use a typedef for a function, and no '...'" >"/dev/stderr"
        exit 1
    }
    match(prototype, /iprof_[a-z0-9_]+\(/)
    type = substr(prototype, 1, RSTART - 1)
    name = substr(prototype, RSTART, RLENGTH - 1)
    parameters = substr(prototype, RSTART + RLENGTH)
    sub(/\).*/, "", parameters)
    count = parameters == "void" ? 0 : split(parameters, list, ",")
    arguments = ""
    for (i = 1; i <= count; i++) {
        sub(/\[.*/, "", list[i])
        match(list[i], /[A-Za-z0-9_]+$/)
        arguments = arguments (i > 1 ? ", " : "") substr(list[i], RSTART)
    }
}

# The body of the function just parsed, as a string, for when there is no library.
function off_body(    text) {
    if (name in bodies)
        return bodies[name]
    text = parameters ~ /\*\*out(,|$)/ ? "    if (out)\n        *out = NULL;\n" : ""
    if (type == "void ")
        return text
    if (type == "iprof_status ")
        return text "    return IPROF_OFF;\n"
    if (type ~ /\*$/)
        return text "    return NULL;\n"
    if (type ~ /^(bool|int|size_t|u?int[a-z0-9]+_t|iprof_[a-z_]+_id) $/)
        return text "    return " (type == "bool " ? "false" : 0) ";\n"
    return text "    static " type "zero;\n    return zero;\n"
}

# A VM keeps ids and code that it is given, so profiling cannot begin after it has been given empty ones.
function forwarding() {
    return "    IPROF_FORWARD" (type == "void " ? "_VOID" : "") "(" name ", (" arguments "))\n" \
           (type ~ /^iprof_([a-z_]+_id |hook \*)$/ ? "    IPROF_FREEZE()\n" : "")
}

function write_stub(    body) {
    body = (form == "embedded" ? forwarding() : "") off_body()
    if (body !~ /#|for \(/ && form == "disabled") {
        gsub(/\n? +/, " ", body)
        sub(/\n$/, " ", body)
        body = " {" body "}"
    } else {
        body = "\n{\n" body "}\n"
    }
    print preambles[name] (form == "embedded" ? "IPROF_STUB " : "IPROF_API ") type name "(" parameters ")" body
}

# off.h
NR == FNR {
    if (!past_comment) {
        past_comment = $0 == " */"
    } else if (in_body) {
        if ($0 == "}")
            in_body = 0
        else if ($0 != "{")
            bodies[name] = bodies[name] $0 "\n"
    } else if (/^[a-z].*\)$/ && !/^static/) {
        parse($0)
        preambles[name] = preamble
        preamble = ""
        in_body = 1
    } else if ($0 != "") {
        preamble = preamble $0 "\n"
    }
    next
}

/^IPROF_API / && !/ extern / || form == "disabled" && /static inline void iprof_[a-z_]+_inline\(/ {
    prototype = $0
    while (prototype !~ /\);?$/ && (getline line) > 0)
        prototype = prototype " " line
    sub(/^(IPROF_API|.*static inline) /, "", prototype)
    parse(prototype)
    if (form == "name")
        print name
    else
        write_stub()
}
