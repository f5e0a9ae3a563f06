#!/bin/bash
# PID 1 of a mount and PID namespace in which `nobody` has a real user manager.
# Everything in it ends when standard input closes. Arguments: the folders that `nobody` needs.
set -eu
[ $$ = 1 ]
mount -n -t tmpfs -o mode=755 none /run
mkdir -p /run/systemd/{system,unit-root,journal}
ln -s "$HOME/journald.sock" /run/systemd/journal/stdout

# A folder below a private one, such as root's home, is shown through an open copy of its path.
for ((n = 1; n <= $#; n++)); do
  mkdir "/run/keep$n"
  mount -n --bind "${!n}" "/run/keep$n"
done
for ((n = 1; n <= $#; n++)); do
  parent=${!n}
  while parent=$(dirname "$parent") && [ "$parent" != / ]; do
    if [ -d "$parent" ] && [ -z "$(find "$parent" -maxdepth 0 -perm -o+x)" ]; then
      mount -n -t tmpfs -o mode=755 none "$parent"
    fi
  done
done
for ((n = 1; n <= $#; n++)); do
  mkdir -p "${!n}"
  mount -n --bind "/run/keep$n" "${!n}"
done

# A stand-in for the cgroup tree, so that the machine's own is left alone.
mount -n -t tmpfs none /sys/fs/cgroup
for group in . init.scope app.slice app.slice/heeler{.socket,.service,-take-up.service}; do
  mkdir -p "/sys/fs/cgroup/systemd/$group"
  ln -s /dev/null "/sys/fs/cgroup/systemd/$group/cgroup.procs"
done
chown -hR 65534:65534 /sys/fs/cgroup

setpriv --reuid 65534 --regid 65534 --clear-groups /usr/lib/systemd/systemd --user </dev/null &
read -r _
