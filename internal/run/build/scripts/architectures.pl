#!/usr/bin/perl
# Usage: architectures.pl DSC TREE [PROFILE...]
# Prints as JSON what a source is built for. The uploader writes the .dsc, so
# debian/control is asked too, and what either of them names counts.
use strict;
use warnings;
use Dpkg::Arch qw(debarch_is get_build_arch);
use Dpkg::BuildProfiles qw(evaluate_restriction_formula parse_build_profiles);
use Dpkg::Control;
use Dpkg::Control::Info;
use JSON::PP;
use List::Util qw(any uniq);

my ($dsc, $tree, @profiles) = @ARGV;
my $here = get_build_arch();

sub named_by { return map { split ' ', $_->{Architecture} // '' } @_ }

sub is_built {
	my $formula = shift->{'Build-Profiles'};
	return !$formula || evaluate_restriction_formula([parse_build_profiles($formula)], \@profiles);
}

my $source = Dpkg::Control->new(type => CTRL_PKG_SRC);
$source->load($dsc);
my @packages = eval { Dpkg::Control::Info->new("$tree/debian/control")->get_packages };
my @listed = uniq named_by($source, @packages);
my @independent = grep { any { $_ eq 'all' } named_by($_) } @packages;

# Where debian/control cannot be read, the build says why.
my $native = !@packages || any { $_ ne 'all' && debarch_is($here, $_) } @listed;
my $all = @independent ? any { is_built($_) } @independent : any { $_ eq 'all' } @listed;
print encode_json({
	Here => $here,
	Native => $native ? \1 : \0,
	Independent => $all ? \1 : \0,
	Others => [grep { $_ ne 'all' && !debarch_is($here, $_) } @listed],
});
