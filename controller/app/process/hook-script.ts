import {
  HOLD_TIMEOUT_SECONDS,
  HOLDS_HEADER,
  HOOK_PATIENCE_MS,
  HOOK_ROUTE,
  READY_ROUTE,
} from '../../../protocol/hooks';
import { hookOutput } from '../../providers/hook-payload';

/** Without an answer, the provider would take a hook that is ended for one that has no objection. */
const ENDED_REPLY = hookOutput(
  { type: 'block', rule: '', message: 'The check of this call was interrupted.' },
  'deny',
);

/**
 * Posts a hook's payload to the controller, or else pipes it to the fallback command.
 * It is Perl, because a tool call runs up to four hooks, and Perl without modules starts in a tenth of Node's time.
 * In the modes `wait` and `hold`, a controller that is ready may take long to answer.
 * In any mode, each interim reply (102) starts the time limit anew.
 * Arguments: socket, agent id, launch, mode, then the fallback command.
 */
export const HOOK_SCRIPT = String.raw`
my ($socket, $agent, $launch, $mode, @fallback) = @ARGV;
binmode STDIN; binmode STDOUT;
my $body = do { local $/; <STDIN> };
my ($pid, $child) = ($$, 0);
$SIG{$_} = sub { kill 'TERM', $child if $child; print '${JSON.stringify(ENDED_REPLY)}' if $mode eq 'hold'; exit 0 } for qw(TERM INT HUP);
$SIG{PIPE} = 'IGNORE';
$SIG{ALRM} = sub { die "slow\n" };

sub dial {
  my $family = $^O eq 'linux' ? pack('S', 1) : pack('CC', 0, 1);
  socket(my $link, 1, 1, 0) or return;
  connect($link, "$family$_[0]\0") or return;
  binmode $link; select $link; $| = 1; select STDOUT;
  return $link;
}

sub post {
  my ($route, $text, $seconds) = @_;
  alarm $seconds;
  my $link = dial($socket) or die "unreached\n";
  print $link "POST $route HTTP/1.0\r\n${HOLDS_HEADER}: 1\r\nContent-Length: " . length($text) . "\r\n\r\n$text";
  my $reply = '';
  while (sysread $link, $reply, 65536, length $reply) {
    alarm $seconds while $reply =~ s{\AHTTP/1.. 102.*?\r\n\r\n}{}s;
  }
  alarm 0;
  $reply =~ m{\AHTTP/1.. 2.*?\r\n\r\n(.*)\z}s or die "cut\n";
  return $1;
}

my %limit = (wait => 0, hold => ${HOLD_TIMEOUT_SECONDS - 600});
my $reply = eval {
  post('${READY_ROUTE}', '', ${HOOK_PATIENCE_MS / 1000}) if exists $limit{$mode};
  post("${HOOK_ROUTE}/$agent/$launch/$pid", $body, $limit{$mode} // ${HOOK_PATIENCE_MS / 1000});
};
alarm 0;
if (defined $reply) { print $reply; exit 0 }
chomp(my $outcome = $@);
$child = open(my $next, '|-', @fallback, $agent, $launch, $pid, $outcome, $mode) or exit 0;
binmode $next; print $next $body; close $next;
exit 0;
`;
