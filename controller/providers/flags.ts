/** Takes the flags of these names out of `args`, each with its value, unless `isWanted` turns that value down. */
export function takeFlags(
  args: string[],
  names: string[],
  isWanted: (value: string) => boolean = () => true,
): { values: string[]; rest: string[] } {
  const values: string[] = [];
  const rest: string[] = [];
  for (let at = 0; at < args.length; at++) {
    const arg = args[at] ?? '';
    if (arg === '--') return { values, rest: [...rest, ...args.slice(at)] };
    const isApart = names.includes(arg);
    const value = isApart ? args[at + 1] : attachedValue(arg, names);
    if (value === undefined || !isWanted(value)) rest.push(arg);
    else {
      values.push(value);
      if (isApart) at++;
    }
  }
  return { values, rest };
}

/** As in `--name=value`, `-n=value` and `-nvalue`. */
function attachedValue(arg: string, names: string[]): string | undefined {
  const name = names.find((one) => arg.startsWith(one.startsWith('--') ? `${one}=` : one));
  return name && arg.slice(name.length).replace(/^=/, '');
}
