# Usage: tests.pl CONTROL PACKAGE...
# Writes each autopkgtest to /srv/ci/tests as a script, and prints what they need besides the packages.
use strict;
use warnings;
use Dpkg::Control::HashCore;
use Dpkg::Deps;

my ($control, @packages) = @ARGV;
my %own = map { $_ => 1 } @packages;
my $count = 0;

sub write_test {
	my ($name, $command, $as_root) = @_;
	my $file = sprintf '/srv/ci/tests/%02d-%.40s', ++$count, $name =~ s/[^\w.-]/-/gr;
	open my $script, '>', $file or die "$file: $!";
	print {$script} "$command\n";
	# What only root can read, root runs.
	chmod oct($as_root ? '600' : '644'), $file;
}

open my $text, '<', $control or die "$control: $!";
while ((my $test = Dpkg::Control::HashCore->new)->parse($text, $control)) {
	my $restrictions = $test->{Restrictions} // '';
	next if $restrictions =~ /isolation-machine|build-needed|needs-reboot/;
	my $as_root = $restrictions =~ /needs-root/;
	my $folder = $test->{'Tests-Directory'} // 'debian/tests';
	write_test($_, "$folder/$_", $as_root) for grep { length } split /[\s,]+/, $test->{Tests} // '';
	if (my $command = $test->{'Test-Command'}) {
		write_test(($test->{Features} // '') =~ /test-name=([^\s,]+)/ ? $1 : 'command', $command, $as_root);
	}
	for my $relation (grep { !/@/ } split /,/, $test->{Depends} // '') {
		my $parsed = deps_parse($relation, reduce_arch => 1, reduce_profiles => 1, build_dep => 1) or next;
		print "$parsed\n" if "$parsed" =~ /^([a-z0-9+.-]+)/ && !$own{$1};
	}
}
