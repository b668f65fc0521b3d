# Turns one --help text into a man page. make-man-pages sets name, summary, related and version.
#
# A line at the left margin that ends in a colon is a heading. Below one, an indented line is a term
# with its meaning, or else an example. Anything else is prose.

function escape(text) {
    gsub(/\\/, "\\\\e", text)
    gsub(/-/, "\\\\-", text)
    gsub(/`/, "\\\\(ga", text)
    gsub(/'/, "\\\\(aq", text)
    gsub(/~/, "\\\\(ti", text)
    return "\\&" text
}

function end_examples() {
    if (in_examples)
        print ".EE"
    in_examples = 0
}

function write_example(line) {
    if (!in_examples)
        print ".EX"
    in_examples = 1
    print escape(substr(line, 3))
}

function write_term(line) {
    sub(/^ +/, "", line)
    if (!match(line, /  +/)) {
        print escape(line) # the rest of the meaning above
        return
    }
    print ".TP\n\\fB" escape(substr(line, 1, RSTART - 1)) "\\fR"
    print escape(substr(line, RSTART + RLENGTH))
}

NR == 1 {
    printf ".TH %s 1 \"\" \"%s\"\n.nh\n.ad l\n", toupper(name), version
    print ".SH NAME\n" name " \\- " summary
    print ".SH SYNOPSIS\n" escape(substr($0, length("Usage: ") + 1))
    print ".SH DESCRIPTION"
    next
}

/^$/ {
    end_examples()
    after_blank = 1
    next
}

after_blank && /^[^ ].*:$/ {
    heading = substr($0, 1, length($0) - 1)
    print ".SH " escape(heading ~ /--/ ? heading : toupper(heading))
    after_blank = 0
    next
}

/^ / && heading == "Examples" {
    write_example($0)
    next
}

/^ / && heading != "" {
    write_term($0)
    next
}

{
    if (after_blank && NR > 3)
        print ".PP"
    after_blank = 0
    print escape($0)
}

END {
    end_examples()
    print ".SH SEE ALSO"
    count = split(related, pages, " ")
    for (i = 1; i <= count; i++)
        print ".BR " pages[i] " (1)" (i < count ? "," : "")
}
