#!/bin/bash
# Usage: solve.sh first|any
# Prints the changes that meet relations.dsc with the fewest packages of NotAutomatic suites, as apt-get's arguments.
set -euo pipefail

# apt-cudf cannot read what apt-get build-dep asks of it.
mkdir -p /tmp/stand-in/DEBIAN
perl /lilygate/relations.pl "$1" | perl /lilygate/stand-in.pl >/tmp/stand-in/DEBIAN/control
dpkg-deb --build /tmp/stand-in /tmp/stand-in.deb >&2

# apt gives such a suite the priority 1, or 100 with ButAutomaticUpgrades.
apt-get install --simulate --solver aspcud \
	-o Dir::State::status=/var/lib/before-aspcud/status \
	-o APT::Solver::Strict-Pinning=false \
	-o 'APT::Solver::aspcud::Preferences=-removed,-count(solution,APT-Pin:~/^1(00)?$/),-changed,-new' \
	/tmp/stand-in.deb | tee /tmp/changes >&2
sed -nE '/ lilygate-stand-in /d; s/^Inst (\S+) (\[\S+\] )?\((\S+) .*/\1=\3/p; s/^Remv (\S+).*/\1-/p' /tmp/changes
