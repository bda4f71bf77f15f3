#!/bin/bash
# Usage: prepare-clang.sh FLAVOUR
# Puts the shim in clang's place too. Some packages need it, and others take it
# only because AFL++ has brought it along. AFL++ itself goes by the real path.
set -euo pipefail
shopt -s nullglob extglob
for name in /usr/bin/clang?(++)?(-+([0-9])); do
	real=$(dirname "$(readlink --canonicalize "$name")")/$(basename "${name%%-*}")
	printf '#!/bin/bash\ncompiler=%s\n. /lilygate/shim-%s.sh\n' "$real" "$1" >"$name.shim"
	chmod 755 "$name.shim"
done
for shim in /usr/bin/clang*.shim; do
	mv "$shim" "${shim%.shim}"
done
