# shellcheck shell=bash
# Completion for etmscope. It asks the program for every word, so it has no list to keep in step.

_etmscope_commands() {
    "$1" --help 2>/dev/null | sed -n '/^Commands:/,/^$/s/^  \([a-z-]*\) .*/\1/p'
}

# PROGRAM COMMAND
_etmscope_options() {
    "$1" "$2" --help 2>/dev/null | sed -n '/^Examples:/q; s/^  \(-.,\|   \) \(--[a-z-]*\).*/\2/p'
}

# PROGRAM COMMAND OPTION: the names that the program offers when it refuses a value.
# With --help it runs nothing, even if the value is taken.
_etmscope_values() {
    local trial="$3?"
    [[ $3 == --* ]] && trial="$3=?"
    "$1" "$2" --help "$trial" 2>&1 >/dev/null | sed -n 's/.* It takes //p' | tr -d ,
}

_etmscope() {
    local program=${1/#\~/$HOME} current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
    # Bash makes three words of --format=json.
    if [[ $current == = ]]; then
        current=
    elif [[ $previous == = ]]; then
        previous=${COMP_WORDS[COMP_CWORD - 2]}
    fi

    local commands command='' word
    commands=$(_etmscope_commands "$program")
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ $word == -- ]] && return # the rest is another program's
        if [[ -z $command && $'\n'$commands$'\n' == *$'\n'"$word"$'\n'* ]]; then
            command=$word
        fi
    done

    local words='' listed=''
    if [[ -z $command && $current == -* ]]; then
        words='--help --version'
    elif [[ -z $command && ($previous != -* || $previous =~ ^(-[qv]|--quiet|--verbose)$) ]]; then
        words=$commands
    elif [[ $current == -* ]]; then
        words=$(_etmscope_options "$program" "$command")
    elif [[ -n $command && $previous == -* ]]; then
        words=$(_etmscope_values "$program" "$command" "$previous")
        # Of a list, only the last name is completed; -F takes a + before each.
        [[ $current =~ ^(.*,)?[+]? ]] && listed=${BASH_REMATCH[0]}
    fi
    mapfile -t COMPREPLY < <(compgen -P "$listed" -W "$words" -- "${current#"$listed"}")
}

# Where it offers nothing, bash offers file names.
complete -o default -F _etmscope etmscope
