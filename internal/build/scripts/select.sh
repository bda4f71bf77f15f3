# shellcheck shell=bash
# Sets $debs to the files in /debs whose package matches one of the arguments,
# or, without arguments, to all but documentation and debug symbols.
debs=()
for deb in /debs/*.deb; do
	if [ -L "$deb" ] || [ ! -f "$deb" ]; then
		echo "the build left ${deb##*/}, which is not a regular file" >&2
		exit 1
	fi
	name=$(dpkg-deb --field "$deb" Package)
	case $#:$name in
	0:*-doc | 0:*-docs | 0:*-dbg | 0:*-dbgsym) ;;
	0:*) debs+=("$deb") ;;
	esac
	for pattern; do
		# shellcheck disable=SC2053 # It is a glob.
		if [[ $name == $pattern ]]; then
			debs+=("$deb")
			break
		fi
	done
done
if [ ${#debs[@]} = 0 ]; then
	echo "the build made no .deb that matches the recipe's packages: $*" >&2
	exit 1
fi
