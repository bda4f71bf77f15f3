#!/bin/bash
# Usage: cycle.sh PACKAGE...
# Has dpkg call the maintainer scripts of .debs in /debs in each usual way: to
# install, to upgrade and to purge. Only the first must work.
set -euo pipefail
bash /lilygate/install.sh false "$@"
# shellcheck source=internal/run/build/scripts/select.sh
. /lilygate/select.sh
dpkg --force-unsafe-io --install "${debs[@]}" >&2 || true
dpkg --force-all --purge "$@" >&2 || true
