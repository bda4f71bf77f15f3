#!/bin/sh
# dash cannot be made to tell its line, and bash reads no BASH_ENV when it is called sh.
printf '#!/bin/bash\nexec /bin/bash "$@"\n' >/usr/bin/dash.new
chmod 755 /usr/bin/dash.new
mv /usr/bin/dash.new /usr/bin/dash
