#!/bin/sh
# What the benchmarks share: a capture to time, a check of its totals, and timing.
# Source it from the top of the project.

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
input="-i $folder/perf.data --symfs $folder/symfs"

build_tools() {
    scripts/install-packages bench test
    scripts/build -DETMSCOPE_BUILD_TESTS=ON
    cmake --build build --parallel "$(nproc)" --target etmscope-shape etmscope-packet-floor >/dev/null
}

# prepare MIB: builds etmscope, and a capture of real programs with that much trace.
# It comes from ../shared/tools/make-benchmark if that is there, and otherwise from the demo's
# recipe, which needs a cross compiler and qemu.
prepare() {
    mib=$1
    build_tools
    if [ -x ../shared/tools/make-benchmark ]; then
        ../shared/tools/make-benchmark "$folder" --mib "$mib"
    else
        scripts/install-packages demo
        # One run of the demo program makes a quarter of a MiB.
        test-data/demo/make-demo --cpus 4 --repeat $((mib * 4)) "$folder"
    fi
}

# prepare_shape SHAPE MIB: replaces the capture with one from the generator, and checks its totals.
prepare_shape() {
    rm -rf "${folder:?}"/*
    build/etmscope-shape "$1" "$2" "$folder"
    check_totals >/dev/null
}

check_totals() {
    # shellcheck disable=SC2086 # a list of words
    got=$(build/etmscope report $input --sort pid,dso --format json |
        jq -c '[.rows | group_by(.pid)[] | [.[0].pid, (map(.instructions) | add), (map(.branches) | add)]]')
    wanted=$(jq -c '[[.threads[]] | group_by(.pid)[] |
        [.[0].pid, (map(.instructions) | add), (map(.branches) | add)]]' "$folder/expected.json")
    if [ "$got" != "$wanted" ]; then
        echo "Wrong totals (pid, instructions, branches): $got, not $wanted" >&2
        exit 1
    fi
    echo "The totals of each process are those of expected.json."
}

# time_into FILE COMMAND...: appends the command's wall time in nanoseconds.
time_into() {
    file=$1
    shift
    start=$(date +%s%N)
    "$@" >/dev/null 2>"$folder/stderr" || {
        cat "$folder/stderr" >&2
        exit 1
    }
    echo $(($(date +%s%N) - start)) >>"$folder/$file"
}

# Appends the times that reading the records, and OpenCSD's packet layer alone, take.
time_floor() {
    build/etmscope-packet-floor "$folder/perf.data" >"$folder/floor"
    read -r records packets bytes <"$folder/floor"
    echo "$records" >>"$folder/records.times"
    echo "$packets" >>"$folder/packets.times"
    echo "$bytes" >"$folder/bytes"
}

median() {
    sort -n "$folder/$1" | sed -n 2p
}

describe_machine() {
    echo "$(sed -n 's/^model name.*: //p' /proc/cpuinfo | head -n 1), $(nproc) cores"
}
