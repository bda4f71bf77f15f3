#!/usr/bin/perl
# Usage: relations.pl first|any
# Prints relations.dsc with every alternative, or with only those that sbuild considers.
use strict;
use warnings;
use Dpkg::Deps;

my $reading = shift;
open my $fields, '<', '/lilygate/relations.dsc' or die "relations.dsc: $!\n";
while (my $line = <$fields>) {
	my ($name, $value) = $line =~ /^(Build-Depends\S*): (.*)/;
	if ($reading eq 'any' or not defined $name) {
		print $line;
		next;
	}
	# The first is the first of those that apply here.
	my $relations = deps_parse($value, build_dep => 1, reduce_restrictions => 1) // die "$name cannot be read\n";
	my @narrowed = map { join ' | ', of_one_package($_->get_deps) } $relations->get_deps;
	print "$name: ", join(', ', @narrowed), "\n" if @narrowed;
}

# "a (<< 2) | a (>= 3)" is no choice among packages.
sub of_one_package {
	my @kept = shift;
	push @kept, shift while @_ and $_[0]{package} eq $kept[0]{package};
	return @kept;
}
