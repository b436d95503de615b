# Running steps quietly, and side by side.

# logged NAME COMMAND...: the output is shown only on failure.
logged() {
  local log=$CACHE/log/$1.log
  "${@:2}" </dev/null >"$log" 2>&1 9>&- || { tail -n 30 "$log" >&2; fail "$1 failed; see $log"; }
}

# Waits for every job before failing, so that none outlives the lock.
join_jobs() {
  local job failed=0
  for job in "$@"; do wait "$job" || failed=1; done
  return $failed
}
