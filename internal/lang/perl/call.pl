# Usage: call.pl FILE PACKAGE FUNCTION PARAMETERS
use strict;
use warnings;

my ($file, $class, $name, $count) = splice @ARGV;
@ARGV = ($file);
do '/opt/ci/load.pl';
exit unless length $name;

# The tree has only the last part of the package's name.
sub packages {
	my ($stash, $prefix) = @_;
	my @inner = grep { /^\w+::$/ && $_ ne 'main::' } keys %$stash;
	return map { ($prefix . substr($_, 0, -2), packages(*{ $stash->{$_} }{HASH}, $prefix . $_)) } @inner;
}

for my $package (grep { length $class ? /(^|::)\Q$class\E$/ : $_ eq 'main' } 'main', packages(\%main::, '')) {
	my $function = UNIVERSAL::can($package, $name) or next;
	my @arguments = ('sample') x ($count || 1);
	eval { $function->(@arguments); 1 } or eval { $function->(bless({}, $package), @arguments); 1 } or
		eval { $function->(bless({}, $package), ({}) x $count) };
}
