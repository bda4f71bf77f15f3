#!/usr/bin/perl
# Reads a source's relations, and prints the control file of a binary package that has the same ones.
use strict;
use warnings;
use Dpkg::Arch qw(get_build_arch);
use Dpkg::Deps;

my %relations;
while (my $line = <STDIN>) {
	my ($kind, $value) = $line =~ /^Build-(Depends|Conflicts)\S*: (.*)/ or next;
	my $parsed = deps_parse($value, build_dep => 1, reduce_restrictions => 1, union => $kind eq 'Conflicts');
	defined $parsed or die "Build-$kind cannot be read\n";
	push @{ $relations{$kind} }, map { $_->output =~ s/:native\b//gr } $parsed->get_deps;
}
print "Package: lilygate-stand-in\nVersion: 1\nMaintainer: lilygate\nDescription: build dependencies\n";
print 'Architecture: ', get_build_arch(), "\n";
print "$_: ", join(', ', @{ $relations{$_} }), "\n" for grep { @{ $relations{$_} } } keys %relations;
