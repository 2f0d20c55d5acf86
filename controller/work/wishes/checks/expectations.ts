import type { Call } from './syntax';

/**
 * The files of expected results that a command compares output with. `isTracked` excludes
 * files that the check writes.
 */
export function expectationsOf({ program, words }: Call, isTracked: (word: string) => boolean): string[] {
  const args = words.slice(1).flatMap((word) => (word.startsWith('--') ? word.split('=') : word));
  const operands = args.filter((word) => !/^-./.test(word));
  if (/^(diff|cmp)$/.test(program) || (program === 'git' && args.includes('--no-index'))) {
    const tracked = operands.slice(-2).filter(isTracked);
    // If both files are tracked, either may be the one that the work should change, so neither counts.
    return tracked.length === 1 ? tracked : [];
  }
  if (/^([ef]?grep|rg)$/.test(program))
    return args.filter(
      (word, index) => /^(-[a-zA-Z]*f|--file)$/.test(args[index - 1] ?? '') && isTracked(word),
    );
  const checksSums =
    /^(sha\d*|md5|b2)sum$/.test(program) && args.some((word) => /^(-[a-z]*c[a-z]*|--check)$/.test(word));
  return checksSums ? operands.filter(isTracked) : [];
}
