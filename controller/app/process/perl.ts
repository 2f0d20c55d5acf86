// What the shims' Perl scripts share. Perl without modules starts in a third of curl's time and a tenth of Node's.

/** Keeps the user's Perl settings, and warnings about their locale, out of a script. */
export const PERL_VARIABLES = 'PERL5OPT= PERL_UNICODE=0 PERL_BADLANG=0 PERL_SKIP_LOCALE_INIT=1';

/** Defines `dial`, which returns an unbuffered connection to a Unix socket, or nothing. */
export const PERL_DIAL = String.raw`
sub dial {
  my $family = $^O eq 'linux' ? pack('S', 1) : pack('CC', 0, 1);
  socket(my $link, 1, 1, 0) or return;
  connect($link, "$family$_[0]\0") or return;
  binmode $link; select $link; $| = 1; select STDOUT;
  return $link;
}`;
