# A debugger that marks each line of a changed file as it is about to run.
## no critic (RequireUseStrict, RequireUseWarnings, ProhibitBuiltinHomonyms): Perl calls DB::sub, and gives it a name to call.
package DB;

my %changed;
if (open my $listing, '<', '/opt/ci/changed') {
	chomp(my @files = <$listing>);
	@changed{@files} = ();
}

my ($once, %seen) = -e '/opt/ci/once';

sub mark {
	my ($file, $number) = @_;
	return if !exists $changed{$file} || $once && $seen{"$number$file"}++;
	local $!;
	# access(2) spares the result of the program's last stat, which a file test would take.
	use filetest 'access';
	return -r "/dev/null/line/$number$file";
}

sub DB { mark((caller)[1, 2]) }

# After a return, it is the caller's line that goes on.
sub DB::Return::DESTROY { mark(@{ $_[0] }) }

sub sub {
	my $return = $DB::sub ne 'DB::Return::DESTROY' && bless [(caller -1)[1, 2]], 'DB::Return';
	&$DB::sub;
}

# Unlike single steps, this is on while a file is compiled too.
$DB::trace = 1;
