const VALUE = String.raw`(?:"[^"]*"?|'[^']*'?|[^\s"'&;|]+)`;
const NAME = String.raw`(?:token|secret|passw(?:or)?d|passphrase|pass|pwd|key|auth|authorization|credentials?|cookie)`;

/** In each, the group is what stays. */
const PLACES = [
  new RegExp(String.raw`(\b(?:Bearer|Basic) +)${VALUE}`, 'g'),
  new RegExp(String.raw`(${NAME}(?:_\w{1,30})?["']?(?:=|: *))${VALUE}`, 'gi'),
  new RegExp(
    String.raw`(--[\w-]{0,30}${NAME} +|\bcurl\b[^\n|;]{0,200}? (?:-u|--user) *|\bmysql\w*\b[^\n|;]{0,200}? -p)${VALUE}`,
    'gi',
  ),
  /(:\/\/)[^\s/@]+(?=@)/g,
];
const REMOVED = '[secret removed]';

/**
 * Masks whatever stands where a command takes a credential. The scan knows a secret only by its format or from the
 * team's environment, which a password that a model made up or read somewhere has neither of.
 */
export function withoutCredentials(command: string): string {
  // The mark has a space, so it is set aside while the patterns run.
  const marked = PLACES.reduce(
    (text, place) => text.replace(place, '$1\0'),
    command.replaceAll(REMOVED, '\0'),
  );
  return marked.replaceAll('\0', REMOVED);
}
