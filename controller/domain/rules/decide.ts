import path from 'node:path';
import picomatch from 'picomatch';
import type { ToolUse } from '../tool-use';
import { matchesCommand, mightMatchCommand } from './command-pattern';
import type { Rule } from './rule';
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
  if (rule.kind !== 'files') return coversCall(rule, call);
  const words = call.command === undefined ? [] : possibleFiles(call.command, commands, rule.access);
  const files = [
    ...(call.files?.access === rule.access ? call.files.paths : []),
    ...words.map((word) => path.resolve(call.cwd ?? rules.roots[0], word.replace(/^~(?=\/|$)/, rules.home))),
  ];
  return files.some((file) => rules.roots.some((root) => coversFile(rule.glob, file, root, rules.home)));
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
        coversFile(rule.glob, file, rules.roots[0], rules.home),
    ),
  );
}

function coversCall(rule: Rule, { tool, input, files }: ToolUse): boolean {
  if (rule.kind === 'domain') {
    const host =
      tool === 'WebFetch' && typeof input.url === 'string' ? URL.parse(input.url)?.hostname : undefined;
    return host !== undefined && picomatch.isMatch(host.replace(/\.$/, ''), rule.domain);
  }
  if (rule.kind !== 'tool') return false;
  const name = tool.toLowerCase();
  const isItsServer = rule.tool.startsWith('mcp__') && name.startsWith(`${rule.tool}__`);
  return isItsServer || picomatch.isMatch(name, rule.tool) || rule.tool === files?.access.toLowerCase();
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
