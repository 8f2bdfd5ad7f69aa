# shellcheck shell=bash
# Runs the steps of .ci/run side by side, and reports each one's result and duration.

declare -A running=() # the names of checks, by process group

begin_steps() {
    logs=$1
    rm -rf "$logs"
    mkdir -p "$logs"
    trap 'for group in "${!running[@]}"; do kill -- "-$group" 2>/dev/null || true; done' EXIT
}

say() {
    printf '[%2d:%02d] %s\n' $((SECONDS / 60)) $((SECONDS % 60)) "$*"
}

# report RESULT NAME DETAIL
report() {
    local line
    printf -v line '%-7s %-15s %s' "$@"
    echo "$line" >>"$logs/results"
    say "$line"
}

skip_step() {
    report skipped "$@"
}

fail_step() {
    report FAILED "$@"
    return 1
}

# step NAME COMMAND...: shows the last line of the command's output, or all of it if it fails.
step() {
    local name=$1 log=$logs/$1.log status=0 TIMEFORMAT='%0R %0U %0S' wall user system duration
    say "started $name"
    # The locks are closed, so that a process which outlives its step cannot keep them.
    { time "${@:2}" </dev/null >"$log" 2>&1 8>&- 9>&-; } 2>"$log.time" || status=$?
    read -r wall user system < <(tail -n 1 "$log.time")
    printf -v duration '%4d s, with %4d s of CPU' "$wall" $((user + system))
    if ((status == 0)); then
        report passed "$name" "$duration"
        awk 'NF { $1 = $1; last = $0 } END { if (last) print "        " last }' "$log"
    else
        cat "$log"
        fail_step "$name" "$duration; see $log"
    fi
}

# A step that has timeouts, or that all the tests wait for. Only one runs at a time.
timed() {
    { flock 8 && step "$@"; } 8>"$logs/timed.lock"
}

# A step without timeouts. It gets the processor time that the others leave.
background() {
    step "$1" nice -n "${NICENESS:-19}" "${@:2}"
}

# Runs a function in a process group of its own, so that all of it can be ended. Its steps report
# their own failures, so its exit status only shows whether it ran to its end.
spawn() {
    set -m
    (
        set +em
        "$1"
        exit 0
    ) &
    set +m
    running[$!]=$1
}

finish_steps() {
    local group
    for group in "${!running[@]}"; do
        wait "$group" || report FAILED "${running[$group]}" "it ended early"
        unset "running[$group]"
    done
    echo
    cat "$logs/results"
    if grep -q ^FAILED "$logs/results"; then
        say "CI failed"
        return 1
    fi
    say "CI passed"
}
