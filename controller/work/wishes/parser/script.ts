import { forEachChild, parse, type Command, type SyntaxNode } from 'unbash';
import { oneLine } from '../../../../protocol/text';
import { whyCannotFail } from './cannot-fail';
import type { Report } from './report';

const CHANGES_FOLDER = new Set(['cd', 'pushd']);
/** The options with which common tools change folder by themselves. */
const FOLDER_OPTIONS: Record<string, string[] | undefined> = {
  git: ['-C'],
  make: ['-C', '--directory'],
  env: ['-C', '--chdir'],
  go: ['-C'],
  npm: ['--prefix'],
  pnpm: ['-C', '--dir'],
  yarn: ['--cwd'],
  bun: ['--cwd'],
  uv: ['--directory'],
  cargo: ['--manifest-path'],
};
const MAX_NESTING = 2;
const VARIABLE = /^\$\{?(\w+)(?::?-([^}]*))?/;
const PLACEHOLDER = /^<[a-z][\w./-]*(?: [\w./-]+){0,4}>/i;

/** Warns about what would keep a validation from checking the group's worktree. It runs nothing. */
export function checkScript(script: string, firstLine: number, report: Report, depth = 0): void {
  const lineAt = lineFinder(script, firstLine);
  const outsideVariables = new Set(['HOME']);
  let hasMoved = false;

  function isOutside(word: string): boolean {
    const path = word.replace(/["']/g, '');
    const [, variable = '', fallback = ''] = VARIABLE.exec(path) ?? [];
    return /^[/~]/.test(path) || outsideVariables.has(variable) || (fallback !== '' && isOutside(fallback));
  }

  function visit(node: SyntaxNode): void {
    if (node.type === 'Assignment') {
      const [, name = '', value = ''] = /^(\w+)=(.*)/.exec(script.slice(node.pos, node.end)) ?? [];
      if (isOutside(value)) outsideVariables.add(name);
    } else if (node.type === 'Command') {
      const folder = folderOf(node, script);
      if (
        folder !== undefined &&
        (isOutside(folder) || (!hasMoved && /^["']?\.\.(?:\/|["']?$)/.test(folder)))
      ) {
        const message = `The validation changes to ${oneLine(folder, 80)}, so it would not check the group's worktree. Use a path relative to the repository's root.`;
        report.warn(lineAt(node.pos), 'validation-leaves-worktree', message);
      }
      hasMoved ||= CHANGES_FOLDER.has(node.name?.text ?? '');
      const inner = innerScriptOf(node, script);
      if (inner !== undefined && depth < MAX_NESTING) checkScript(inner, lineAt(node.pos), report, depth + 1);
    } else if (node.type === 'Redirect') {
      const placeholder = PLACEHOLDER.exec(script.slice(node.pos, node.pos + 80))?.[0];
      if (placeholder !== undefined) {
        const message = `${placeholder} looks like a placeholder, and bash would read it as a file. Fill it in.`;
        report.warn(lineAt(node.pos), 'validation-placeholder', message);
        hasPlaceholder = true;
      }
    }
    forEachChild(node, visit);
  }

  let hasPlaceholder = false as boolean;
  const warnSyntax = (line: number, cause: string): void => {
    report.warn(
      line,
      'validation-syntax',
      `The validation is not valid bash (${oneLine(cause, 80)}), so it would fail. Correct it.`,
    );
  };
  try {
    const parsed = parse(script);
    visit(parsed);
    for (const statement of parsed.commands) {
      const why = whyCannotFail(statement, statement === parsed.commands.at(-1));
      if (why)
        report.warn(
          lineAt(statement.pos),
          'validation-cannot-fail',
          `This passes even when its command fails. ${why}`,
        );
    }
    const [error] = parsed.errors ?? [];
    if (error && !hasPlaceholder) warnSyntax(lineAt(error.pos), error.message);
  } catch {
    warnSyntax(firstLine, 'it cannot be parsed');
  }
}

/** What `bash -c` or `builtin` runs. */
function innerScriptOf({ name, args, end }: Command, script: string): string | undefined {
  const [first, second] = args;
  if (first?.type !== 'Word') return undefined;
  if (name?.text === 'builtin') return script.slice(first.pos, end);
  const runsScript = /^(?:ba|z)?sh$/.test(name?.text ?? '') && /^-\w*c$/.test(first.value);
  return runsScript && second?.type === 'Word' ? second.value : undefined;
}

/** The folder that a command changes to, as written. */
function folderOf({ name, args, pos, end }: Command, script: string): string | undefined {
  const words = args.map((word) => script.slice(word.pos, word.end));
  const program = name?.text ?? '';
  if (CHANGES_FOLDER.has(program)) {
    return script.slice(pos, end) === 'cd' ? '~' : words.find((word) => !word.startsWith('-'));
  }
  const options = Object.hasOwn(FOLDER_OPTIONS, program) ? (FOLDER_OPTIONS[program] ?? []) : [];
  const split = words.flatMap((word) => (word.startsWith('--') ? word.split('=') : word));
  const at = split.findIndex((word) => options.includes(word));
  return at < 0 ? undefined : split[at + 1];
}

/** Maps an offset in the script to its line. Offsets mostly rise, so each search continues from the last. */
function lineFinder(script: string, firstLine: number): (offset: number) => number {
  let [reached, line] = [0, firstLine];
  return (offset) => {
    if (offset < reached) [reached, line] = [0, firstLine];
    for (; reached < offset; reached++) if (script[reached] === '\n') line++;
    return line;
  };
}
