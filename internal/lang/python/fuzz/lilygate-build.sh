#!/bin/bash
# Makes /opt/harness, a script for the system's own Python, and /opt/harness.so, which has the driver.
# shellcheck source=internal/run/build/toolchain/lilygate-flavour.sh
. /lilygate/lilygate-flavour.sh

install -D --mode=644 --target-directory=/opt/lilygate /lilygate/*.py
cp "$source" /opt/lilygate/lilygate_harness.py
install /lilygate/lilygate_main.py /opt/harness
python3 -I -S /lilygate/lilygate_lines.py /lilygate/lilygate-sources /opt/lilygate/lines >lines.s
cc -shared -Wl,-Bsymbolic -Wl,-z,noexecstack -Dmain=lilygate_main -o /opt/harness.so "${driver[@]}" /lilygate/lilygate-python.c lines.s
python3 -I -S -m compileall -q /opt/lilygate || true # A companion that does not compile may never be imported.
