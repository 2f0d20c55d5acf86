import {
  matchesCommand,
  mightMatchCommand,
  optionsIn,
  wordsIn,
  type CommandPattern,
} from './command-pattern';
import { firstOpenPart } from './expansion';
import type { Reach } from './place';
import { isOption, programOf, takesOnlyData } from './programs';
import type { Run, Trace } from './trace';

const MAX_LEADING_OPTIONS = 8;
/** How many words after a mention of the program still count as its arguments. */
const MENTION_LENGTH = 24;
/** What separates words in a script, whatever its language. */
const SEPARATOR = /(?:\\[nt]|[\s'"`,;|&()[\]{}<>!\\])+/;
/** `npm rm` is no `rm`, and `pip install curl` no `curl`. */
const OWN_WORDS = /^((npm|docker|podman) (rm|kill)|(apt|apt-get|brew|npm|pip3?) (install|i|show|info))$/;

/** Whether these runs start a command that the pattern covers. */
export function commandReach(
  pattern: CommandPattern,
  { runs, values }: Pick<Trace, 'runs' | 'values'>,
): Reach {
  const commands = runs.flatMap(({ words }) => spellingsOf(words));
  if (commands.some((words) => matchesCommand(pattern, words))) return 'yes';
  const stored = values.flatMap(({ text }) => text.split(/\s+/));
  // An unknown argument is a name, not an option, unless the command keeps that option in a variable.
  const mayHaveOptions = (words: string[]): boolean =>
    firstOpenPart(programOf(words)) >= 0 || hasOptions([...words, ...stored], optionsIn(pattern));
  const isPossible = (words: string[]): boolean =>
    (mightMatchCommand(pattern, words) && mayHaveOptions(words)) || matchesReordered(pattern, words);
  return commands.some(isPossible) || runs.some((run) => mentions(run, pattern)) ? 'maybe' : 'no';
}

/** So that `git push:*` also covers `/usr/bin/git -C app push`. */
function spellingsOf(words: string[]): string[][] {
  const [first = '', ...args] = words;
  const tails = [args];
  for (let index = 0; index < Math.min(args.length, MAX_LEADING_OPTIONS); index++) {
    // Each skipped word is an option, or the value of the one before it.
    if (!args[index]?.startsWith('-') && !args[index - 1]?.startsWith('-')) break;
    // The word after -C or -c is its value, and so no subcommand.
    if (!/^-[Cc]$/.test(args[index] ?? '')) tails.push(args.slice(index + 1));
  }
  return [...new Set([first, programOf(words)])].flatMap((program) =>
    tails.map((tail) => [program, ...tail]),
  );
}

/** Options mean the same in any place: `git push origin --force` for `git push --force:*`, or `rm -fr` for `rm -rf:*`. */
function matchesReordered(pattern: CommandPattern, words: string[]): boolean {
  const wanted = pattern.isOpenEnded ? wordsIn(pattern) : null;
  if (!wanted?.some(isOption)) return false;
  const operands = (list: string[]): string[] => list.filter((word) => !isOption(word));
  const given = operands(words);
  return operands(wanted).every((word, at) => given[at] === word) && hasOptions(words, wanted);
}

function hasOptions(words: string[], wanted: string[]): boolean {
  const flags = (list: string[]): string[] =>
    list.filter(isOption).flatMap((word) => (word.startsWith('--') ? word : word.slice(1).split('')));
  const given = flags(words);
  return flags(wanted).every((flag) => given.includes(flag));
}

/** A program that is not known to take only data may run the words that it is given. */
function mentions({ words, args, texts, isWrapper }: Run, pattern: CommandPattern): boolean {
  const program = programOf(words);
  if (isWrapper || takesOnlyData(program, args) || OWN_WORDS.test(`${program} ${args[0] ?? ''}`))
    return false;
  const [name = ''] = wordsIn({ pieces: pattern.pieces.slice(0, 1) }) ?? [];
  const openEnded = { ...pattern, isOpenEnded: true };
  // The input follows the words, as it does for `parallel deploy`.
  const tokens = [...words, ...texts].flatMap((text) => text.split(SEPARATOR)).filter(Boolean);
  return tokens.some((token, at) => {
    const first = token.replace(/^[\w.-]+=/, '');
    if ((at === 0 && token === words[0]) || !(first.startsWith(name) || programOf([first]).startsWith(name)))
      return false;
    return spellingsOf([first, ...tokens.slice(at + 1, at + MENTION_LENGTH)]).some(
      (command) =>
        matchesCommand(openEnded, command) ||
        matchesReordered(pattern, command) ||
        (command[0] === name && mightMatchCommand(openEnded, command)),
    );
  });
}
