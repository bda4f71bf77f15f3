# Requires the files that it is given, each by the name under which its users would.
## no critic (RequireUseWarnings): they would reach the handlers of the files that it loads.
use strict;

my @files = splice @ARGV;
my @installed = sort { length $b <=> length $a } grep { !ref } @INC;

sub mark { return -e "/dev/null/$_[0]$_[1]" }

# Returns what to require. A module outside @INC may take its neighbours from any folder above it.
sub name_of {
	my ($file) = @_;
	for my $root (@installed) {
		next if index($file, "$root/") != 0;
		my $name = substr $file, length "$root/";
		my ($first) = grep { -e } map { "$_/$name" } @INC;
		return $first eq $file ? $name : $file;
	}
	for (my $root = $file; $root =~ s{^((?:/[^/]+){3,})/[^/]+$}{$1};) {
		push @INC, $root unless grep { $_ eq $root } @INC;
	}
	return $file;
}

my $loader = $$;
for my $file (@files) {
	mark('loading', $file);
	my $loaded = eval { require(name_of($file)); 1 };
	exit if $$ != $loader;
	mark($loaded ? 'loaded' : 'failed', $file);
}
