import path from 'node:path';
import { forEachChild, parse, type Command, type SyntaxNode, type Word } from 'unbash';

/** A command's words; null stands for one that is only known when it runs. */
export type Words = (string | null)[];

export interface ShellReading {
  /** Every simple command in it, those inside substitutions too. */
  commands: Words[];
  /** The files that it redirects from and to. */
  redirects: { writes: boolean; file: string }[];
  /** Nothing but fixed words joined by `&&`, `||`, `;` and pipes, writing to no file: all that rules may allow. */
  isPlain: boolean;
  /** False when it has a syntax error, so that `commands` may lack some. */
  isComplete: boolean;
}

const PLAIN_NODES = new Set<SyntaxNode['type']>([
  'Script',
  'Statement',
  'AndOr',
  'Pipeline',
  'Subshell',
  'BraceGroup',
  'CompoundList',
  'Command',
  'Word',
  'Literal',
  'Glob',
  'SingleQuoted',
  'DoubleQuoted',
  'FileDescriptor',
  'HereDoc',
  'HereDocDelimiter',
  'HereDocBody',
  'HereString',
]);
const FIXED_PARTS = new Set<SyntaxNode['type']>(['Literal', 'SingleQuoted', 'AnsiCQuoted', 'DoubleQuoted']);
// Shells disagree about these, so a parser's reading of them proves nothing.
// eslint-disable-next-line no-control-regex
const CONTROL_CHARACTER = /[\x00-\x08\x0b-\x1f\x7f]/;

const MAX_SUBSTITUTIONS = 500;

export function readShell(source: string): ShellReading {
  const reading: ShellReading = {
    commands: [],
    redirects: [],
    isPlain: !CONTROL_CHARACTER.test(source),
    isComplete: true,
  };
  function visit(node: SyntaxNode): void {
    if (node.type === 'Script' && node.errors?.length) reading.isComplete = false;
    if (node.type === 'Command' && node.name) reading.commands.push(wordsOf(node));
    if (node.type === 'Redirect' && node.target && !isPlainNode(node)) {
      reading.redirects.push({ writes: node.operator !== '<', file: node.target.value });
    }
    if (!isPlainNode(node)) reading.isPlain = false;
    forEachChild(node, visit);
  }
  // The parser's time grows steeply with nesting, and it runs on the controller's thread.
  if (source.split('$(').length > MAX_SUBSTITUTIONS) return { ...reading, isPlain: false, isComplete: false };
  try {
    visit(parse(source));
  } catch {
    reading.isComplete = false;
  }
  return { ...reading, isPlain: reading.isPlain && reading.isComplete && reading.commands.length > 0 };
}

function isPlainNode(node: SyntaxNode): boolean {
  if (node.type !== 'Redirect') return PLAIN_NODES.has(node.type);
  const target = node.target?.value ?? '';
  return target === '/dev/null' || (node.operator.endsWith('&') && /^(\d|-)$/.test(target));
}

function wordsOf({ name, args }: Command): Words {
  const words = name ? [name, ...args] : args;
  return words.map((word) => (word.type === 'Word' && isFixed(word) ? word.value : null));
}

function isFixed(node: Word | NonNullable<Word['parts']>[number]): boolean {
  if (node.type !== 'Word' && !FIXED_PARTS.has(node.type)) return false;
  return !('parts' in node) || (node.parts ?? []).every(isFixed);
}

const WRAPPERS = new Set(
  'sudo doas env command builtin exec time timeout nice ionice nohup setsid stdbuf xargs find watch flock busybox npx'.split(
    ' ',
  ),
);
const SHELLS = new Set(['sh', 'bash', 'dash', 'zsh', 'ksh']);
const MAX_NESTING = 8;
/** Stands for a command about which nothing is known. */
const ANY_COMMAND: Words = [null];

/** Everything that `source` may end up running, as far as wrappers, `sh -c` and `eval` show it. For deny rules. */
export function possibleCommands(source: string, depth = 0): Words[] {
  const { commands, isComplete } = readShell(source);
  if (depth > MAX_NESTING) return [ANY_COMMAND];
  return [...commands.flatMap((words) => unwrap(words, depth)), ...(isComplete ? [] : [ANY_COMMAND])];
}

function unwrap(words: Words, depth: number): Words[] {
  const isWrapper = WRAPPERS.has(programOf(words) ?? '');
  // A wrapper's own options are not known, so any later word may start the command.
  const starts = isWrapper ? words.map((_, index) => words.slice(index)) : [words];
  return starts.flatMap((command, index) => {
    // Behind a wrapper, an unknown word is far more often an argument than a program.
    if (index > 1 && command[0] === null) return [];
    return [command, [programOf(command), ...command.slice(1)], ...scriptsOf(command, depth)];
  });
}

function scriptsOf(words: Words, depth: number): Words[] {
  const program = programOf(words) ?? '';
  const args = words.slice(1);
  const read = (script: string | null | undefined): Words[] =>
    typeof script === 'string' ? possibleCommands(script, depth + 1) : [ANY_COMMAND];
  if (program === 'eval') return read(args.includes(null) ? null : args.join(' '));
  if (!SHELLS.has(program)) return [];
  const operands = args.filter((word) => !word?.startsWith('-'));
  if (args.some((word) => /^-[a-z]*c/.test(word ?? ''))) return operands.flatMap(read);
  // With no script to run, a shell runs whatever is piped into it.
  return operands.length === 0 || args.includes('-s') ? [ANY_COMMAND] : [];
}

function programOf([first]: Words): string | null {
  return typeof first === 'string' ? path.basename(first) : null;
}

const WRITERS = new Set('rm mv cp tee touch truncate ln install chmod chown mkdir rmdir shred'.split(' '));

/** The words of a command that may name a file which it reads, or edits. For deny rules. */
export function possibleFiles(source: string, commands: Words[], access: 'Read' | 'Edit'): string[] {
  const edits = (words: Words): boolean =>
    WRITERS.has(programOf(words) ?? '') ||
    (programOf(words) === 'sed' && words.some((word) => /^-(i|-in-place)/.test(word ?? '')));
  const args = commands
    .filter((words) => access === 'Read' || edits(words))
    .flatMap((words) => words.slice(1));
  const redirected = readShell(source).redirects.filter(({ writes }) => writes === (access === 'Edit'));
  return [
    ...args.flatMap((word) => word?.replace(/^-[\w-]+=/, '') ?? []),
    ...redirected.map(({ file }) => file),
  ];
}
