import { queuedNote, receiptLine } from '../../../protocol/messages';
import { PERL_DIAL } from './perl';

/**
 * Sends a plain `genie send <text> [--to <agent>] [--team <team>]` and prints a plain receipt, sooner than Node
 * would have started. Everything else is left to the CLI, with the request's id if it has gone out.
 * Arguments: socket, the panes' shim, the caller's folder, then the CLI's whole command.
 */
export const SEND_SCRIPT = String.raw`${PERL_DIAL}
my ($socket, $genie, $cwd, $node, $cli, $verb, @words) = @ARGV;
$SIG{PIPE} = 'IGNORE';

sub leave_to_cli {
  exec { $node } $node, $cli, $verb, @_, @words if -f $cli;
  # An update may have deleted this installation while the request waited.
  exec { $genie } $genie, $verb, @_, @words if @_;
  print STDERR "genie: could not run $node: $!\n";
  exit 127;
}

sub members {
  my %values = @_;
  s/(["\\\x00-\x1f])/sprintf('\u%04x', ord $1)/ge for values %values;
  return join ',', map { qq("$_":"$values{$_}") } keys %values;
}

# Not rand: its 32-bit seed would repeat an id, and a message with a known id is taken for a retry.
sub new_id {
  open(my $random, '<:raw', '/dev/urandom') or return;
  sysread($random, my $bytes, 16) == 16 or return;
  my $digits = unpack 'H*', $bytes;
  return sprintf '%s-%s-4%s-8%s-%s', unpack 'A8 A4 A3 A3 A12', $digits;
}

my %params;
for (my @rest = @words; @rest;) {
  my $name = $rest[0] =~ /\A--(to|team)\z/ && shift @rest ? $1 : 'text';
  leave_to_cli() if exists $params{$name} or !@rest or $rest[0] =~ /\A-/;
  $params{$name} = shift @rest;
}
exists $params{text} and -d $cwd and my $id = new_id() and my $link = dial($socket) or leave_to_cli();

my $caller = members(kind => 'cli', cwd => $cwd, length $ENV{GENIE_SESSION} ? (session => $ENV{GENIE_SESSION}) : ());
my $params = members(%params, requestId => $id);
my $request = qq({"jsonrpc":"2.0","id":0,"method":"messages/send","params":{$params,"caller":{$caller}}});
print $link 'Content-Length: ' . length($request) . "\r\n\r\n$request";
my ($length) = do { local $/ = "\r\n\r\n"; <$link> } =~ /(\d+)/;
read $link, my $reply, $length;
close $link;

# Printable ASCII without JSON's escapes needs neither decoding nor making visible.
my $plain = qr/[ !#-\[\]-~]+/;
my ($to, $state, $detail) =
  $reply =~ /"result":\{"id":"$id","from":"$plain","to":"($plain)","state":"(\w+)","detail":(?:null|"($plain)"),/;
if ($state eq 'queued') {
  print STDERR "${queuedNote('$detail')}\n" if defined $detail;
  print "${receiptLine({ id: '$id', to: '$to' }, 'queued')}\n";
} elsif ($state eq 'sent') {
  print "${receiptLine({ id: '$id', to: '$to' }, 'sent')}\n";
} elsif ($state eq 'delivered' and !defined $detail) {
  print "${receiptLine({ id: '$id', to: '$to' }, 'delivered')}\n";
} else {
  leave_to_cli('--retry-of', $id);
}
`;
