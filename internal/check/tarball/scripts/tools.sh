#!/bin/bash
# Installs uscan, with what it needs for https, git, signatures and repacking.
set -euo pipefail
apt-get install devscripts liblwp-protocol-https-perl ca-certificates git unzip zstd >&2
