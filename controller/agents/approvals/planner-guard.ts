// Keeps a planner to reading its repository and writing its wish. Each call passes here before it runs, in every
// permission mode, and whatever is not listed is refused.
import { statSync } from 'node:fs';
import path from 'node:path';
import { PLANNER_TOOLS } from '../../../protocol/plans';
import type { RuleObjection } from '../../domain/provider-signals';
import { targetsOf } from '../../domain/rules/file-reach';
import { readShell, type Words } from '../../domain/rules/shell';
import { resolveIn, traceShell } from '../../domain/rules/trace';
import type { ToolUse } from '../../domain/tool-use';
import { followLinks, isWithin } from '../../support/files';
import { globsOf, ignoredAmong, ignoredByGlob, patternFilesOf, searchesPastRules } from './ignored-files';
import { objectionTo, placeOf } from './policy';
import { onlyReads, READING_COMMANDS } from './read-only';
import type { RuleScope } from './rule-roots';

export const PLANNER_RULE = 'a planner writes only its wish';

const VERBS = PLANNER_TOOLS.map((tool) => tool.replace('_', ' '));
/** These touch no file: questions, lists of steps, and genie's verbs. The controller limits those further. */
const HARMLESS_TOOLS = new Set([
  'AskUserQuestion',
  'update_plan',
  ...PLANNER_TOOLS.map((tool) => `mcp__genie__${tool}`),
]);
/** Where a patch has one of these, Codex may find other lines and names in it than genie does. */
// eslint-disable-next-line no-control-regex
const AMBIGUOUS = /[\x00-\x08\x0b-\x1f\x85\u2028\u2029]/;
/** After a link or `~`, `..` leads elsewhere than the path's text says. */
const CLIMBS = /(^|\/)\.\.(\/|$)/;
const PATCH_COMMAND = /^apply_patch <<(['"])(?<tag>\w+)\1\n(?<body>[^]*)\n\k<tag>\n?$/;

export interface Planner extends RuleScope {
  options: { checkouts?: string[] | undefined; planning?: { file: string } | undefined };
}

/** Null for a call that may run unasked. Nobody is asked about the others, so an ask rule refuses too. */
export function objectionToPlanner(agent: Planner, call: ToolUse, deny: string[]): RuleObjection | null {
  const byRule = objectionTo(call, deny, agent);
  if (byRule?.type === 'block') return byRule;
  const file = agent.options.planning?.file ?? '';
  let fault: string | null;
  try {
    fault = byRule ? `The rule ${byRule.rule} may cover this call.` : faultOf(call, agent, file);
  } catch {
    // A failure never turns into "allow".
    fault = 'This call could not be checked.';
  }
  if (fault === null) return null;
  const message = `${fault} You are a planner: you read this repository, and write only ${file}, with your edit tool.`;
  return { type: 'block', rule: PLANNER_RULE, message };
}

function faultOf(call: ToolUse, agent: Planner, wish: string): string | null {
  const { tool, command, files } = call;
  if (command !== undefined && !(files && isOnlyPatch(command)))
    return faultOfCommand(command, call.cwd ?? agent.cwd, agent, wish);
  if (files?.access === 'Edit') return writesOnly(call, wish) ? null : 'That would change another file.';
  if (files) {
    const read = files.paths.flatMap((start) => reachedBy(call, start, placeOf(agent).home));
    // Claude Code splits the value at spaces, and at commas outside braces.
    const globs =
      tool === 'Grep' && typeof call.input.glob === 'string' ? call.input.glob.split(/\s+|,(?![^{]*})/) : [];
    return faultOfReading(read, agent, wish) ?? faultOfGlobs(globs, read);
  }
  return HARMLESS_TOOLS.has(tool) ? null : `You may not use ${tool}.`;
}

/** Whether a command for Codex's shell is one patch, with nothing before or after it. */
function isOnlyPatch(command: string): boolean {
  const { tag, body = '' } = PATCH_COMMAND.exec(command)?.groups ?? {};
  return tag !== undefined && !body.split('\n').includes(tag);
}

function writesOnly({ input, files }: ToolUse, wish: string): boolean {
  const { command: patch, file_path: named } = input;
  const headers = typeof patch === 'string' ? (patch.match(/^\s*\*\*\* .*/gm) ?? []) : [String(named)];
  if (typeof patch === 'string' && AMBIGUOUS.test(patch)) return false;
  if (headers.some((header) => CLIMBS.test(header))) return false;
  // A hard link is another file's name too.
  const isShared = (statSync(wish, { throwIfNoEntry: false })?.nlink ?? 1) > 1;
  return !isShared && files?.paths.every((file) => followLinks(file) === wish) === true;
}

function faultOfCommand(command: string, cwd: string, agent: Planner, wish: string): string | null {
  const { isPlain, commands, written } = readShell(command);
  if (!isPlain || !commands.every((words, at) => isVerb(words) || onlyReads(written[at] ?? [])))
    return `Your shell runs only these, without variables or redirections: ${READING_COMMANDS}.`;
  const place = placeOf(agent);
  const trace = traceShell(command, cwd, place);
  // The text of a message may look like a path.
  const runs = trace.runs.filter(({ words }) => !isVerb(words));
  const read = targetsOf({ ...trace, runs }, 'Read', place).map(({ file }) => file);
  const folders = runs.flatMap((run) => run.folders);
  const patternFiles = written.flatMap(patternFilesOf).flatMap((file) => resolveIn(folders, file, place));
  const fault = faultOfReading([...read, ...patternFiles, ...folders], agent, wish);
  if (fault !== null) return fault;
  if (written.some(searchesPastRules))
    return 'That would also search the files that git ignores. Use `git grep`, or `rg` without such options.';
  return faultOfGlobs(written.flatMap(globsOf), [...read, ...folders]);
}

function isVerb(words: Words): boolean {
  return VERBS.some((verb) => `genie ${verb}`.split(' ').every((word, at) => words[at] === word));
}

/** What it reads can end up in the wish, and so in a pull request. */
function faultOfReading(files: string[], agent: Planner, wish: string): string | null {
  const { roots } = placeOf(agent);
  const isOpen = (real: string): boolean =>
    real === wish || real === '/dev/null' || roots.some((root) => isWithin(root, real));
  const outside = files.find((file) => !isOpen(followLinks(file)));
  if (outside !== undefined) return `${outside} is outside the repository.`;
  const ignored = ignoredAmong(files.map(followLinks).filter((real) => !isWithin(real, wish)));
  return ignored === undefined ? null : `${ignored} is not part of what git tracks, and may hold secrets.`;
}

function faultOfGlobs(globs: string[], folders: string[]): string | null {
  const ignored = ignoredByGlob(globs, folders.map(followLinks));
  return ignored === undefined
    ? null
    : `That glob would also search ${ignored}, which git ignores. Name a folder or a type instead.`;
}

/** The provider takes `~` for the home folder, and a pattern of Glob may lead out of the folder that it starts in. */
function reachedBy({ tool, input }: ToolUse, start: string, home: string): string[] {
  const expanded = (text: unknown): string =>
    (typeof text === 'string' ? text.trim() : '').replace(/^~/, home);
  const named = [input.file_path, input.path].map(expanded).filter((file) => path.isAbsolute(file));
  return [start, ...named, ...(tool === 'Glob' ? [path.resolve(start, expanded(input.pattern))] : [])];
}
