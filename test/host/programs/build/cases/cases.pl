# Ordinary programs, one for each name in ordinary.test.js.
use strict;
use feature 'say';

sub depth { my $n = shift; $n == 0 ? 0 : 1 + depth($n - 1) }

my %cases = (
  'hello' => sub { say 'hello' },
  'args' => sub { say join '|', @ARGV },
  'env' => sub { say $ENV{GREETING} },
  'unicode' => sub { binmode $_, ':utf8' for *STDIN, *STDOUT; say uc(<STDIN>), " \x{e9}\x{20ac}" },
  'large-input' => sub { my $sum; $sum += $_ while <STDIN>; say $sum },
  'large-output' => sub { say for 0 .. 199_999 },
  'echo' => sub { print while <STDIN> },
  'no-input' => sub { say defined(<STDIN>) ? 'some' : 'none' },
  'crlf-input' => sub { say length while <STDIN> },
  'stderr' => sub { say 'out'; warn "err\n" },
  'exit-code' => sub { say 'leaving'; exit 3 },
  'uncaught' => sub { say 'before'; $! = 0; die 'boom' },
  'crash' => sub { $| = 1; say 'before'; kill 'SEGV', $$; sleep 5 },
  'caught' => sub { eval { die "bad\n" }; print $@ },
  'recursion' => sub { say depth(200_000) },
  'threads' => sub { require threads; say $_->join for map { threads->create(\&depth, $_ * 100) } 1 .. 4 },
  'sort' => sub { say +(sort { $a <=> $b } map { $_ * 7919 % 100_003 } 0 .. 99_999)[500] },
  'map' => sub { require JSON::PP; my %counts; $counts{$_}++ for qw(a b a c b a); say JSON::PP->new->canonical->encode(\%counts) },
  'integers' => sub { require Math::BigInt; say Math::BigInt->new(2)**200, ' ', -7 % 2 },
  'floats' => sub { printf "%.6f %s\n", sqrt 2, 0.1 + 0.2 },
  'text' => sub { say 'a1b22c333' =~ s/(\d+)/<$1>/gr },
  'date' => sub { require POSIX; say POSIX::strftime('%F %T', gmtime 1e9) },
  'random' => sub { srand 7; say int rand 1000 },
  'library' => sub { require Digest::SHA; require List::Util; say Digest::SHA::sha256_hex('abc'), List::Util::max(1, 9) },
  'files' => sub { open my $file, '+>', 'note.txt' or die; print $file 'kept'; seek $file, 0, 0; say <$file> },
  'temporary-file' => sub { require File::Temp; my $file = File::Temp->new; say -f $file->filename },
  'subprocess' => sub { print `echo child`; fork or exec 'false'; wait; say $? >> 8 },
  'sleep' => sub { select undef, undef, undef, 0.02; say 'woke' },
  'loopback' => sub {
    require IO::Socket::INET;
    my $server = IO::Socket::INET->new(LocalAddr => '127.0.0.1', Listen => 1);
    IO::Socket::INET->new('127.0.0.1:' . $server->sockport)->say(42);
    print $server->accept->getline;
  },
  'large-array' => sub { my @all = (2) x 1_000_000; say scalar @all },
  'at-exit' => sub { eval 'END { say "last" }'; say 'first' },
);
$cases{ $ARGV[0] }->();
