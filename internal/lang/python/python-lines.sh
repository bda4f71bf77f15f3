#!/bin/sh
# site runs the .pth files in order of their names, and before any other code.
mkdir -p /usr/lib/python3/dist-packages
echo 'import sys; exec(compile(open("/opt/ci/lines.py").read(), "lines.py", "exec"), {})' >'/usr/lib/python3/dist-packages/!.pth'
