# Becomes the check, after leaving two watchers that end it even if the adapter is dead or frozen.
# Both kits run it as the leader of a new session: sh check.sh COMMAND SECONDS MARK
#
# The adapter holds the other end of stdin and never writes to it. So stdin closes when the adapter
# calls the check off, and also when the adapter dies, however that happens.
check=$1 seconds=$2 mark=$3
exec 2>&1 3<&0 </dev/null

# A child may leave the process group, as `timeout` does, so it is found by its parents. One whose
# parent has gone is found by the mark in its environment, where there is a /proc.
children() {
  grep -lsF "$mark=" /proc/[0-9]*/environ | cut -d/ -f3
  ps -A -o pid= -o ppid= | awk -v root=$$ '
    { parent[$1] = $2 }
    END {
      for (pid in parent) {
        for (above = pid; above != root && above + 0 > 1 && (above in parent); ) above = parent[above]
        if (above == root) print pid
      }
    }'
}

# All are stopped first, so that none can start another, or orphan one by dying. The check itself
# goes last, with its group and the watchers, since the adapter takes its death for the end.
end() {
  kill -s STOP $$ $(children)
  for pid in $(children); do
    [ "$pid" = $$ ] || kill -s KILL "$pid"
  done
  kill -s KILL 0
}

# In a subshell that exits, so that the check has no child that it didn't start.
(
  trap '' HUP INT QUIT TERM
  # Node also closes stdin once the check has exited. It then kills the group at once, and a
  # daemon that the check has started, such as a build server, lives on.
  { read -r _ <&3; kill -0 $$ || sleep 1; end; } &
  { sleep "$seconds" && end; } &
) >/dev/null 2>&1

export "$mark=1"
exec /bin/sh -c "$check" 3<&-
