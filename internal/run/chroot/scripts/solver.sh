#!/bin/bash
# Installs aspcud as a solver for apt, and keeps the list of what was installed without it.
set -euo pipefail
exec >&2
mkdir /var/lib/before-aspcud
cp /var/lib/dpkg/status /var/lib/before-aspcud/
apt-get install apt-cudf aspcud
