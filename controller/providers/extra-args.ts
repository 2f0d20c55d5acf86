/** What genie must know of a provider's flags. Any other flag may take one value. */
export interface FlagKinds {
  /** Take no value. */
  switches: string[];
  /** Take every word up to the next flag. */
  lists: string[];
  /** Choose a conversation or add to its first prompt. */
  once: string[];
}

/**
 * The user's arguments without those that only the first launch may have: the flags that choose a conversation, and
 * every word that is no flag's value. Those are a subcommand such as `fork`, or a prompt that would be carried out again.
 */
export function argsForResume(args: string[], { switches, lists, once }: FlagKinds): string[] {
  const kept: string[] = [];
  let isKept = false;
  let values = 0;
  for (const arg of args) {
    if (arg === '--') break;
    if (arg.startsWith('-')) {
      const name = arg.startsWith('--') ? arg.replace(/=.*/s, '') : arg.slice(0, 2);
      isKept = !once.includes(name);
      values = name !== arg || switches.includes(name) ? 0 : lists.includes(name) ? Infinity : 1;
    } else if (values > 0) values--;
    else continue;
    if (isKept) kept.push(arg);
  }
  return kept;
}
