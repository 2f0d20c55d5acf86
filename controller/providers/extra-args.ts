/**
 * The user's arguments without those that chose a conversation, which only the first launch may do. `words` gives
 * each such word, and whether a value may follow it.
 */
export function withoutConversation(args: string[], words: Record<string, 'alone' | 'value'>): string[] {
  const kindOf = (arg = ''): string | undefined => (Object.hasOwn(words, arg) ? words[arg] : undefined);
  return args.filter((arg, at) => {
    const isValue = !arg.startsWith('-') && kindOf(args[at - 1]) === 'value';
    return !isValue && kindOf(arg.startsWith('--') ? arg.split('=')[0] : arg) === undefined;
  });
}
