import { forEachChild, parse, type Command, type ParsedScript, type SyntaxNode, type Word } from 'unbash';
import { isInterpreter, programOf, READING } from './programs';

/** A command's words; null stands for one that is only known when it runs. */
export type Words = (string | null)[];

export interface ShellReading {
  /** Every simple command in it, those inside substitutions too. */
  commands: Words[];
  /** Those of `commands` that get their input from a pipe, a here-document or a here-string. */
  fed: Set<Words>;
  /** For each of `commands`, its words as they are written, without their quotes. */
  written: string[][];
  /** Nothing but fixed words joined by `&&`, `||`, `;` and pipes, writing to no file: all that rules may allow. */
  isPlain: boolean;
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

/** Null where the parser gives up. */
export function parseShell(source: string): ParsedScript | null {
  // The parser's time grows steeply with nesting, and it runs on the controller's thread.
  if (source.split('$(').length > MAX_SUBSTITUTIONS) return null;
  try {
    return parse(source);
  } catch {
    return null;
  }
}

export function readShell(source: string): ShellReading {
  const reading: ShellReading = {
    commands: [],
    fed: new Set(),
    written: [],
    isPlain: !CONTROL_CHARACTER.test(source),
  };
  function visit(node: SyntaxNode, isFed: boolean): void {
    if (!isPlainNode(node) || (node.type === 'Script' && node.errors?.length)) reading.isPlain = false;
    if (node.type === 'Command' && node.name) {
      const words = wordsOf(node);
      reading.commands.push(words);
      reading.written.push(
        [node.name, ...node.args].map((word) => (word.type === 'Word' ? word.value : word.text)),
      );
      if (isFed || node.redirects.some(({ type }) => type !== 'Redirect')) reading.fed.add(words);
    }
    forEachChild(node, (child) =>
      visit(child, isFed || (node.type === 'Pipeline' && child !== node.commands[0])),
    );
  }
  const script = parseShell(source);
  try {
    if (script) visit(script, false);
  } catch {
    // Words are parsed as they are visited.
    reading.isPlain = false;
  }
  return { ...reading, isPlain: reading.isPlain && reading.commands.length > 0 };
}

/** Whether the words say all that the command does. They don't where its input may be a script. */
export function isWholeCommand(words: Words, { fed }: ShellReading): boolean {
  const known = words.map((word) => word ?? '');
  const program = programOf(known);
  if (fed.has(words)) return READING.has(program) ? !known.includes('-f') : ['tr', 'genie'].includes(program);
  // With no script to run it waits for one, which an agent can type into it later.
  return !isInterpreter(program) || known.slice(1).some((word) => !/^(-|-[ilsu]+|--login)$/.test(word));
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
