#!/bin/bash
# Installs git, and what upstream's own tarballs are mostly made with.
set -euo pipefail
apt-get install git ca-certificates autoconf automake libtool autopoint gettext >&2
