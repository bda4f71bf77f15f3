#!/bin/bash
# Runs the tests of internal/run/sandbox in the guest, as an ordinary user with a
# delegated cgroup. The host of make test may have neither.
set -euxo pipefail
cgroup=/sys/fs/cgroup$(cut -d : -f 3 /proc/self/cgroup)

# A cgroup that holds a process cannot limit its children.
mkdir "$cgroup/lilygate"
echo $$ >"$cgroup/lilygate/cgroup.procs"

./sandbox.test -test.v -test.timeout 30m

# The kernel, and not the supervisor, enforced the limit on memory; and no
# sandbox left its cgroup behind.
grep '^oom_group_kill [1-9]' "$cgroup/memory.events"
[ -z "$(find "$cgroup" -name 'sandbox-*')" ]
