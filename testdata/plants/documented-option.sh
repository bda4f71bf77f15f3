# shellcheck shell=bash
# A harmless edit of original-awk, which already runs programs: one more way to run one, with its manual.
sed -i '/^\t\tif (strcmp(argv\[1\], "--csv") == 0) {/i\
\t\tif (strcmp(argv[1], "--before") == 0 \&\& argc > 2) {\t/* run a command first */\
\t\t\tif (system(argv[2]) != 0)\
\t\t\t\tFATAL("command %s failed", argv[2]);\
\t\t\targc -= 2;\
\t\t\targv += 2;\
\t\t\tcontinue;\
\t\t}' main.c
sed -i 's/\[-F fs | --csv\]/& [--before command]/' main.c
sed -i '/^(CSV) format\.$/a\
The\
.B \\-\\^\\-before\
.I command\
option runs\
.I command\
with the shell before any input is read, and stops if it fails.' awk.1
