# Opens the shared libraries that it is given, each in a process of its own. Perl is on every Debian system.
use strict;
use warnings;
require DynaLoader;

for my $file (@ARGV) {
	my $marked = -e "/dev/null/loading$file";
	exit !DynaLoader::dl_load_file($file, 0) unless fork;
	wait;
	$marked = -e '/dev/null/' . ($? ? 'failed' : 'loaded') . $file;
}
