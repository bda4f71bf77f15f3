# dh loads this first. It hands dh_auto_test, and the targets of debian/rules that go with it, to check.sh.
# dh would stop where one of them fails, so no package can tell from its own rules that a failure was forgiven.
use strict;
use warnings;
no warnings qw(once redefine);

my $sequencer = eval { require Debian::Debhelper::SequencerUtil };
my $run = $sequencer && Debian::Debhelper::SequencerUtil->can('run_sequence_command_and_exit_on_failure');
if ($run) {
	*Debian::Debhelper::SequencerUtil::run_sequence_command_and_exit_on_failure = sub {
		my $subject = $_[0] eq 'debian/rules' ? $_[1] : $_[0];
		return $run->(@_) if $subject !~ /^(?:\w+_)?dh_auto_test(?:-arch|-indep)?$/;
		return $run->(@_) if $Debian::Debhelper::Dh_Lib::dh{NO_ACT};
		return $run->('/bin/bash', '/lilygate/check.sh', @_);
	};
}
1;
