# shellcheck shell=bash
# Sets $debs to the files in /debs whose package matches one of the arguments,
# or, without arguments, to all but documentation, debug symbols and rivals.
debs=() offered=' ' refused=' ' seen=' '

# Prints the names in a .deb's field that carry no version.
names() {
	dpkg-deb --field "$1" "$2" | tr ',' '\n' | awk 'NF == 1 { printf "%s ", $1 }'
}

# Takes a .deb, unless it conflicts with one that was taken, as foo-nox does with foo.
take_unless_rival() {
	local offers refuses word
	offers="$2 $(names "$1" Provides)" refuses=$(names "$1" Conflicts)$(names "$1" Breaks)
	for word in $offers; do
		[[ $refused != *" $word "* ]] || return 0
	done
	for word in $refuses; do
		[[ $offered != *" $word "* ]] || return 0
	done
	debs+=("$1") offered+="$offers " refused+=$refuses
}

for deb in /debs/*.deb; do
	if [ -L "$deb" ] || [ ! -f "$deb" ]; then
		echo "the build left ${deb##*/}, which is not a regular file" >&2
		exit 1
	fi
	name=$(dpkg-deb --field "$deb" Package)
	if [[ $seen == *" $name "* ]]; then
		echo "the build left two .debs of the package $name, and one could stand in for the other" >&2
		exit 1
	fi
	seen+="$name "
	case $#:$name in
	0:*-doc | 0:*-docs | 0:*-dbg | 0:*-dbgsym) ;;
	0:*) take_unless_rival "$deb" "$name" ;;
	esac
	for pattern; do
		# shellcheck disable=SC2053 # It is a glob.
		if [[ $name == $pattern && ($name != *-dbgsym || $pattern == *-dbgsym) ]]; then
			debs+=("$deb")
			break
		fi
	done
done
if [ ${#debs[@]} = 0 ]; then
	echo "the build made no .deb that matches the recipe's packages: $*" >&2
	exit 1
fi
