# shellcheck shell=bash
# Adds to $flags and $last what the build left in its tree: headers, objects, and
# the libraries that those need. What is installed comes before any of it.
while IFS= read -r -d '' dir; do
	flags+=(-idirafter "$dir" -idirafter "${dir%/*}")
done < <(find /build/source -path /build/source/debian -prune -o -name '*.h*' -type f -printf '%03d %h\0' | sort -zu | cut -zd' ' -f2-)

# An object with a main function is a program's or a test's, so it is taken last.
find /build/source -name '*.o' -type f -print0 | sort -z >/tmp/objects
: >/tmp/programs
while IFS= read -r -d '' object; do
	if nm --defined-only "$object" 2>/dev/null | grep ' T main$' >/dev/null; then
		printf '%s\0' "$object" >>/tmp/programs
	else
		printf '%s\0' "$object"
	fi
done </tmp/objects >/tmp/parts
cat /tmp/parts /tmp/programs | xargs -0 --no-run-if-empty ar qcsP --thin /tmp/tree.a
[ ! -e /tmp/tree.a ] || last+=(/tmp/tree.a)

last+=('-Wl,--allow-multiple-definition' '-Wl,--as-needed' -lm)
while read -r needed; do
	[ "$(cc -print-file-name="$needed")" = "$needed" ] || last+=("-l:$needed")
done < <(find /build/source -type f \( -perm -u+x -o -name '*.so*' \) -exec readelf --dynamic {} + 2>/dev/null |
	sed -n 's/.*(NEEDED).*\[\(lib.*\)\]/\1/p' | sort -u)
