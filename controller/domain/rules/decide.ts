import path from 'node:path';
import picomatch from 'picomatch';
import { BUILT_IN_ALLOW } from '../built-in-rules';
import type { ToolUse } from '../tool-use';
import { matchesCommand, mightMatchCommand } from './command-pattern';
import { parseRule, toolKey, type Rule } from './rule';
import { possibleCommands, possibleFiles, readShell, type Words } from './shell';

export interface RuleSet {
  allow: Rule[];
  deny: Rule[];
  /** What a relative path in a rule starts from. Only the first counts for allow rules. */
  roots: [string, ...string[]];
  home: string;
}

export type Ruling =
  | { outcome: 'allow' | 'deny'; rule: string }
  /** It can't be told whether this deny rule applies, so the call must not run unasked. */
  | { outcome: 'doubt'; rule: string }
  | { outcome: 'ask' };

/** Deny beats allow. A call is allowed only if every command and file in it is. */
export function decide(call: ToolUse, rules: RuleSet): Ruling {
  const commands =
    call.command === undefined ? [] : possibleCommands(call.command).flatMap(withoutLeadingOptions);
  const denial = rules.deny.find((rule) => touches(rule, call, commands, rules));
  if (denial) return { outcome: 'deny', rule: denial.text };
  const doubt = rules.deny.find(
    (rule) => rule.kind === 'command' && commands.some((words) => mightMatchCommand(rule.pattern, words)),
  );
  if (doubt) return { outcome: 'doubt', rule: doubt.text };
  const grounds = groundsToAllow(call, rules);
  if (grounds.length === 0 || grounds.includes(undefined)) return { outcome: 'ask' };
  return { outcome: 'allow', rule: [...new Set(grounds.map((rule) => rule?.text))].join(', ') };
}

const MAX_LEADING_OPTIONS = 8;

/** So that `git push:*` also denies `git -C app push`. */
function withoutLeadingOptions(words: Words): Words[] {
  const [program = null, ...args] = words;
  const variants = [words];
  for (let index = 0; index < Math.min(args.length, MAX_LEADING_OPTIONS); index++) {
    // Each skipped word is an option, or the value of the one before it.
    if (!args[index]?.startsWith('-') && !args[index - 1]?.startsWith('-')) break;
    if (args[index + 1] !== null) variants.push([program, ...args.slice(index + 1)]);
  }
  return variants;
}

function touches(rule: Rule, call: ToolUse, commands: Words[], rules: RuleSet): boolean {
  if (rule.kind === 'command') return commands.some((words) => matchesCommand(rule.pattern, words));
  if (rule.kind === 'toolset') return isOutsideToolset(rule, call, commands, rules);
  if (rule.kind !== 'files') return coversCall(rule, call);
  if (rule.tool) return rules.roots.some((root) => coversSearch(rule, call, root, rules.home));
  const words = call.command === undefined ? [] : possibleFiles(call.command, commands, rule.access);
  const files = [
    ...(call.files?.access === rule.access ? call.files.paths : []),
    ...words.map((word) => path.resolve(call.cwd ?? rules.roots[0], word.replace(/^~(?=\/|$)/, rules.home))),
  ];
  return files.some((file) => rules.roots.some((root) => coversFile(rule.glob, file, root, rules.home)));
}

/** These do nothing by themselves: genie's request for consent, loading a tool, and leaving plan mode. */
const NEVER_LIMITED = ['Genie', 'ToolSearch', 'ExitPlanMode'];
const GENIE_VERBS = BUILT_IN_ALLOW.flatMap((text) => parseRule(text) ?? []);

function isOutsideToolset(
  { keeps, entries }: Extract<Rule, { kind: 'toolset' }>,
  call: ToolUse,
  commands: Words[],
  rules: RuleSet,
): boolean {
  const isCoveredBy = (allow: Rule[]): boolean =>
    decide(call, { ...rules, allow, deny: [] }).outcome === 'allow';
  if (NEVER_LIMITED.includes(call.tool) || isCoveredBy(GENIE_VERBS)) return false;
  // In a list of tools, `Edit` is that one tool, and does not stand for all that edit.
  if (entries.some((entry) => entry.kind === 'tool' && namesTool(entry.tool, call.tool))) return !keeps;
  const partial = entries.filter(({ kind }) => kind !== 'tool');
  if (keeps) return !isCoveredBy([...partial, ...GENIE_VERBS]);
  return partial.some(
    (entry) =>
      touches(entry, call, commands, rules) ||
      (entry.kind === 'command' && commands.some((words) => mightMatchCommand(entry.pattern, words))),
  );
}

/** A rule such as `Grep(src/**)` covers a search of a file that matches, or of a folder whose files all do. */
function coversSearch(
  { tool, glob }: Extract<Rule, { kind: 'files' }>,
  call: ToolUse,
  root: string,
  home: string,
): boolean {
  const { pattern } = call.input;
  if (tool !== toolKey(call.tool)) return false;
  return (call.files?.paths ?? []).some((start) => {
    // Glob's pattern can lead out of the folder that it starts in.
    const from = tool === 'glob' && typeof pattern === 'string' ? globBase(start, pattern, home) : start;
    return [from, path.join(from, ANY_NAME)].some((file) => coversFile(glob, file, root, home));
  });
}

/** Only a wildcard matches it. */
const ANY_NAME = '\x01';

function globBase(start: string, pattern: string, home: string): string {
  const { base, glob } = picomatch.scan(pattern.replace(/^~(?=\/)/, home));
  return /\.\.|[{,][/~]/.test(glob) ? '/' : path.resolve(start, base);
}

/** For each part of the call, the rule that allows it. */
function groundsToAllow(call: ToolUse, rules: RuleSet): (Rule | undefined)[] {
  const whole = rules.allow.find((rule) => coversCall(rule, call));
  if (call.command !== undefined) {
    const { commands, isPlain } = readShell(call.command);
    const covering = (words: Words): Rule | undefined =>
      whole ?? rules.allow.find((rule) => rule.kind === 'command' && matchesCommand(rule.pattern, words));
    return isPlain ? commands.map(covering) : [];
  }
  if (whole) return [whole];
  return (call.files?.paths ?? []).map((file) =>
    rules.allow.find(
      (rule) =>
        rule.kind === 'files' &&
        rule.access === call.files?.access &&
        (rule.tool
          ? coversSearch(rule, call, rules.roots[0], rules.home)
          : coversFile(rule.glob, file, rules.roots[0], rules.home)),
    ),
  );
}

function coversCall(rule: Rule, { tool, input, files }: ToolUse): boolean {
  if (rule.kind === 'domain') {
    const host =
      tool === 'WebFetch' && typeof input.url === 'string' ? URL.parse(input.url)?.hostname : undefined;
    return host !== undefined && picomatch.isMatch(host.replace(/\.$/, ''), rule.domain);
  }
  if (rule.kind === 'named')
    return rule.tool === toolKey(tool) && rule.names.some((name) => startsNamed(name, rule.tool, input));
  if (rule.kind !== 'tool') return false;
  return namesTool(rule.tool, tool) || rule.tool === files?.access.toLowerCase();
}

function namesTool(pattern: string, tool: string): boolean {
  const name = toolKey(tool);
  const isItsServer = pattern.startsWith('mcp__') && name.startsWith(`${pattern}__`);
  return isItsServer || picomatch.isMatch(name, pattern);
}

/** Whether the call starts that subagent, skill or slash command, with whatever arguments. */
function startsNamed(pattern: string, tool: string, input: ToolUse['input']): boolean {
  const given =
    tool === 'agent' ? (input.subagent_type ?? 'general-purpose') : (input.skill ?? input.command);
  if (typeof given !== 'string') return false;
  const bare = (text: string): string => text.trim().replace(/^\//, '').toLowerCase();
  const [wanted, name] = [bare(pattern), bare(given)];
  const head = wanted.replace(/(:|\s+)\*$/, '');
  if (head === wanted) return wanted !== '' && picomatch.isMatch(name, wanted, { nonegate: true });
  return name === head || name.startsWith(`${head} `) || name.startsWith(`${head}:`);
}

/** As in .gitignore: a bare name matches at any depth, and a folder covers what is in it. */
function coversFile(pattern: string, file: string, root: string, home: string): boolean {
  const [, anchor = '', rest = ''] = /^(\/\/|~\/|\.\/|\/)?(.*?)\/?$/s.exec(pattern) ?? [];
  const relative = path.relative({ '//': '/', '~/': home }[anchor] ?? root, file);
  if (relative === '..' || relative.startsWith('../')) return false;
  if (rest === '' || rest === '.') return true;
  const glob = anchor === '' && !rest.includes('/') ? `**/${rest}` : rest;
  return picomatch.isMatch(relative, [glob, `${glob}/**`], { dot: true, nonegate: true });
}
