#!/bin/bash
# Compiles circumstance.c, and has every program load it. A setuid one would ignore LD_PRELOAD.
set -euo pipefail
library=/opt/lilygate-circumstance.so
gcc -O1 -U_FORTIFY_SOURCE -shared -fPIC -fno-delete-null-pointer-checks -o "$library" /lilygate/circumstance.c -ldl
echo "$library" >/etc/ld.so.preload
