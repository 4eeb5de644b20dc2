# Starts, awaits and stops a lab's processes, each by its recorded pid. Needs LAB_DIR and TIERS.
LOG=$LAB_DIR/log RUN=$LAB_DIR/run
STARTED=()

say() { printf '[%3ds] %s\n' "$SECONDS" "$*" >&2; }
die() { say "ERROR: $*"; exit 1; }
fail() { tail -n 20 "$LOG/$1.log" >&2; die "$1 $2; see log/$1.log in LAB_DIR"; }

# A pid file holds the pid and its start time, so a reused pid is never signalled.
born() {
  local stat fields
  { read -r stat <"/proc/$1/stat"; } 2>/dev/null || return 0
  read -ra fields <<<"${stat##*) }"
  [[ ${fields[0]} == Z ]] || echo "${fields[19]}"
}
pid_of() {
  local pid since
  [[ -f $RUN/$1.pid ]] && read -r pid since <"$RUN/$1.pid" &&
    [[ -n $since && $(born "$pid") == "$since" ]] && echo "$pid"
}

# start NAME COMMAND...: run in a process group of its own, unless already running.
start() {
  STARTED+=("$1")
  pid_of "$1" >/dev/null && return
  setsid "${@:2}" </dev/null >>"$LOG/$1.log" 2>&1 9>&- &
  echo "$! $(born $!)" >"$RUN/$1.pid"
}

all_alive() {
  local name
  for name in "${STARTED[@]}"; do pid_of "$name" >/dev/null || fail "$name" exited; done
}

# await NAME COMMAND...: poll until the command succeeds; fail at once if any service exits.
await() {
  local deadline=$((SECONDS + 480))
  until "${@:2}" >/dev/null 2>&1; do
    all_alive
    ((SECONDS < deadline)) || fail "$1" "did not become ready"
    sleep 0.5
  done
}

# once NAME: run the function NAME unless it has already succeeded in this LAB_DIR.
once() {
  [[ -e $RUN/$1.done ]] && return
  "$1" >>"$LOG/$1.log" 2>&1 &
  wait $! || fail "$1" failed
  touch "$RUN/$1.done"
}

listening() { (: <"/dev/tcp/127.0.0.1/$1") 2>/dev/null; }

# lock: takes LAB_DIR for this `up`.
lock() {
  umask 077
  mkdir -p "$LOG" "$RUN"
  [[ -O $LAB_DIR ]] || die "$LAB_DIR belongs to another user"
  exec 9>"$RUN/lock"
  flock -n 9 || die "another 'up' is running in $LAB_DIR"
}

require_free() {
  local port
  for port; do ! listening "$port" || die "port $port is already in use"; done
}

# stop: one tier at a time, so that nothing loses its database or queue first.
stop() {
  local tier patterns pattern file pid pids deadline
  for tier in "${TIERS[@]}"; do
    pids=()
    read -ra patterns <<<"$tier"
    for pattern in "${patterns[@]}"; do
      for file in "$RUN"/$pattern.pid; do
        pid=$(pid_of "$(basename "$file" .pid)") || continue
        pids+=("$pid")
        kill -TERM -- "-$pid" || true
      done
    done
    deadline=$((SECONDS + 10))
    for pid in "${pids[@]}"; do
      while [[ $(born "$pid") ]] && ((SECONDS < deadline)); do sleep 0.2; done
      kill -KILL -- "-$pid" 2>/dev/null || true
    done
  done
  rm -f "$RUN"/*.pid
}
