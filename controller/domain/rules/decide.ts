import path from 'node:path';
import picomatch from 'picomatch';
import { BUILT_IN_ALLOW } from '../built-in-rules';
import type { ToolUse } from '../tool-use';
import { matchesCommand } from './command-pattern';
import { commandReach } from './command-reach';
import { filePattern } from './file-pattern';
import { fileReach, targetsOf, type Target } from './file-reach';
import type { Place, Reach } from './place';
import { parseRule, toolKey, type Rule } from './rule';
import { isWholeCommand, readShell, type Words } from './shell';
import { traceShell, type Trace } from './trace';

export interface RuleSet extends Place {
  allow: Rule[];
  deny: Rule[];
}

export type Ruling =
  | { outcome: 'allow' | 'deny'; rule: string }
  /** Only a person may allow it: this is an ask rule, or it can't be told whether this deny rule applies. */
  | { outcome: 'doubt'; rule: string }
  | { outcome: 'ask' };

/** What a call does, worked out once for all rules. */
interface Effects {
  call: ToolUse;
  trace: Trace | undefined;
  targets(access: 'Read' | 'Edit'): Target[];
}

/** Deny beats ask, and ask beats allow. A call is allowed only if every command and file in it is. */
export function decide(call: ToolUse, rules: RuleSet): Ruling {
  const effects = rules.deny.length > 0 ? effectsOf(call, rules) : undefined;
  const reaches = rules.deny.map((rule) => effects && reachOf(rule, effects, rules));
  const denial = rules.deny[reaches.indexOf('yes')];
  if (denial) return { outcome: 'deny', rule: denial.text };
  const doubt = rules.deny[reaches.indexOf('maybe')];
  if (doubt) return { outcome: 'doubt', rule: doubt.text };
  const grounds = groundsToAllow(call, rules);
  if (grounds.length === 0 || grounds.includes(undefined)) return { outcome: 'ask' };
  return { outcome: 'allow', rule: [...new Set(grounds.map((rule) => rule?.text))].join(', ') };
}

function effectsOf(call: ToolUse, place: Place): Effects {
  const { command, files, cwd = place.roots[0] } = call;
  const trace = command === undefined ? undefined : traceShell(command, cwd, place);
  const found: Partial<Record<'Read' | 'Edit', Target[]>> = {};
  const find = (access: 'Read' | 'Edit'): Target[] => [
    ...(files?.access === access ? files.paths.map((file) => ({ file, isSure: true })) : []),
    ...(trace ? targetsOf(trace, access, place) : []),
  ];
  return { call, trace, targets: (access) => (found[access] ??= find(access)) };
}

function reachOf(rule: Rule, effects: Effects, rules: RuleSet): Reach {
  const { call, trace } = effects;
  const surely = (isCovered: boolean): Reach => (isCovered ? 'yes' : 'no');
  switch (rule.kind) {
    case 'ask':
      return reachOf(rule.rule, effects, rules) === 'no' ? 'no' : 'maybe';
    case 'command':
      return trace ? commandReach(rule.pattern, trace) : 'no';
    case 'domain':
      return surely(urlsOf(call).some((url) => isInDomain(url, rule.domain)));
    case 'toolset':
      return surely(isOutsideToolset(rule, effects, rules));
    case 'files':
      if (!rule.tool) return fileReach(rule.glob, effects.targets(rule.access), rules);
      return surely(rules.roots.some((root) => coversSearch(rule, call, root, rules.home)));
    default:
      return surely(coversCall(rule, call));
  }
}

/** These do nothing by themselves: genie's request for consent, loading a tool, and leaving plan mode. */
const NEVER_LIMITED = ['Genie', 'ToolSearch', 'ExitPlanMode'];
const GENIE_VERBS = BUILT_IN_ALLOW.flatMap((text) => parseRule(text) ?? []);

function isOutsideToolset(
  { keeps, entries }: Extract<Rule, { kind: 'toolset' }>,
  effects: Effects,
  rules: RuleSet,
): boolean {
  const { call } = effects;
  const isCoveredBy = (allow: Rule[]): boolean =>
    decide(call, { ...rules, allow, deny: [] }).outcome === 'allow';
  if (NEVER_LIMITED.includes(call.tool) || isCoveredBy(GENIE_VERBS)) return false;
  // In a list of tools, `Edit` is that one tool, and does not stand for all that edit.
  if (entries.some((entry) => entry.kind === 'tool' && namesTool(entry.tool, call.tool))) return !keeps;
  const partial = entries.filter(({ kind }) => kind !== 'tool');
  if (keeps) return !isCoveredBy([...partial, ...GENIE_VERBS]);
  return partial.some((entry) => reachOf(entry, effects, rules) !== 'no');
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
    return [from, path.join(from, ANY_NAME)].some((file) => filePattern(glob, root, home).covers(file));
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
  if (call.command !== undefined) {
    const shell = readShell(call.command);
    // `Edit` is no rule for a command, even for one that also applies a patch.
    const covers = (rule: Rule, words: Words): boolean =>
      rule.kind === 'command'
        ? matchesCommand(rule.pattern, words) && (rule.pattern.isOpenEnded || isWholeCommand(words, shell))
        : rule.kind === 'tool' && namesTool(rule.tool, call.tool);
    return shell.isPlain
      ? shell.commands.map((words) => rules.allow.find((rule) => covers(rule, words)))
      : [];
  }
  const whole = rules.allow.find((rule) => coversCall(rule, call));
  if (whole) return [whole];
  if (call.tool === 'WebFetch')
    return urlsOf(call).map((url) =>
      rules.allow.find((rule) => rule.kind === 'domain' && isInDomain(url, rule.domain)),
    );
  return (call.files?.paths ?? []).map((file) =>
    rules.allow.find(
      (rule) =>
        rule.kind === 'files' &&
        rule.access === call.files?.access &&
        (rule.tool
          ? coversSearch(rule, call, rules.roots[0], rules.home)
          : filePattern(rule.glob, rules.roots[0], rules.home).covers(file)),
    ),
  );
}

function urlsOf({ tool, input }: ToolUse): string[] {
  return tool === 'WebFetch' ? [input.url, input.urls].flat().filter((url) => typeof url === 'string') : [];
}

function isInDomain(url: string, domain: string): boolean {
  const host = URL.parse(url)?.hostname;
  return host !== undefined && picomatch.isMatch(host.replace(/\.$/, ''), domain);
}

function coversCall(rule: Rule, { tool, aliases = [], input, files }: ToolUse): boolean {
  if (rule.kind === 'named')
    return rule.tool === toolKey(tool) && rule.names.some((name) => startsNamed(name, rule.tool, input));
  if (rule.kind !== 'tool') return false;
  return (
    [tool, ...aliases].some((name) => namesTool(rule.tool, name)) || rule.tool === files?.access.toLowerCase()
  );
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
