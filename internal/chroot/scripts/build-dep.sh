#!/bin/bash
# Installs what relations.dsc asks for.
set -euo pipefail
apt-get build-dep /lilygate/relations.dsc >&2
