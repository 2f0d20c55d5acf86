import path from 'node:path';
import { shellQuote } from '../../../protocol/text';
import type { ToolUse } from '../tool-use';
import { isWithin } from '../../support/files';
import { CHECKING, isInterpreter, isOption, programOf, WITH_SUBCOMMANDS } from './programs';
import { toolKey } from './rule';
import { isWholeCommand, readShell, type ShellReading, type Words } from './shell';

const FILTERS = ['head', 'tail', 'grep', 'wc'];
/** The word after these names what is run. */
const RUNNER =
  /^(npx|bunx|uvx|python[\d.]* -m|(npm|pnpm|yarn|bun|bundle|uv|poetry) (run|exec|dlx)|(docker|podman) compose|gh \w+)$/;
/** With further words, these subcommands run any code. */
const RUNS_ANYTHING =
  /^(run|exec|eval|x|dlx|api|config|rebase|submodule|bisect|node|shell|env|tool|alias|extension)$/;

/** The rules that allow this very call again, and no other; none where no rule can. */
export function suggestRules({ tool, input, command, files }: ToolUse, root: string): string[] {
  if (command !== undefined) return rulesForEach(readShell(command), exactRule);
  if (files) {
    const name = /^(Glob|Grep)$/.test(tool) ? tool : files.access;
    return files.paths.map((file) => `${name}(${globFor(file, root)})`);
  }
  return Object.keys(input).length === 0 ? [tool] : [];
}

/** Wider rules, for a person to choose: the command with any further words, or the tool with any input. */
export function suggestSimilar({ tool, input, command, files }: ToolUse): string[] {
  if (command !== undefined) {
    const rules = rulesForEach(
      readShell(command),
      (words, shell) => prefixRule(words) ?? exactRule(words, shell),
    );
    return rules.some((rule) => rule.endsWith(':*)')) ? rules : [];
  }
  if (files || Object.keys(input).length === 0) return [];
  if (tool === 'WebFetch') {
    const host = typeof input.url === 'string' ? URL.parse(input.url)?.hostname : undefined;
    return host ? [`WebFetch(domain:${host})`] : [];
  }
  const name = toolKey(tool) === 'agent' ? input.subagent_type : tool === 'Skill' && input.skill;
  return [typeof name === 'string' && /^[\w:.-]+$/.test(name) ? `${tool}(${name})` : tool];
}

function rulesForEach(
  shell: ShellReading,
  ruleFor: (words: Words, shell: ShellReading) => string | null,
): string[] {
  const rules = shell.commands.map((words) => ruleFor(words, shell));
  return shell.isPlain && rules.every((rule) => rule !== null) ? [...new Set(rules)] : [];
}

function exactRule(words: Words, shell: ShellReading): string | null {
  const isFixed = words.every((word) => word !== null);
  return isFixed && isWholeCommand(words, shell) ? `Bash(${words.map(shellQuote).join(' ')})` : null;
}

/** Only where the first words say what is done, as in `npm test`. Further words after `node` or `rm` could be anything. */
function prefixRule(words: Words): string | null {
  const known = words.map((word) => word ?? '');
  const [program, verb = ''] = [programOf(known), known[1]];
  const runnerLength = [program, `${program} ${verb}`].findIndex((start) => RUNNER.test(start)) + 1;
  const isEnough = CHECKING.has(program) || FILTERS.includes(program);
  if (!isEnough && runnerLength === 0 && !WITH_SUBCOMMANDS.has(program)) return null;
  const head = known.slice(0, isEnough ? 1 : Math.max(runnerLength, 1) + 1);
  const last = head.at(-1) ?? '';
  const isCut = !isEnough && (head.length <= Math.max(runnerLength, 1) || last === '' || isOption(last));
  if (isCut || isInterpreter(last) || RUNS_ANYTHING.test(last)) return null;
  return `Bash(${head.map(shellQuote).join(' ')}:*)`;
}

function globFor(file: string, root: string): string {
  const literal = isWithin(root, file) ? `./${path.relative(root, file)}` : `/${file}`;
  return literal.replace(/[*?[\]{}()!+@|\\]/g, '\\$&');
}
