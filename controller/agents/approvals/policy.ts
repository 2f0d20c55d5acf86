import { homedir } from 'node:os';
import { describeDoubt } from '../../../protocol/approvals';
import { canonical } from '../../../protocol/paths';
import type { RuleObjection } from '../../domain/provider-signals';
import type { ToolUse } from '../../domain/tool-use';
import { disk } from './disk';
import { ruleRootsOf, type RuleScope } from './rule-roots';
import { objectionToSourceFolders } from './source-folders';
import { decide, type RuleSet, type Ruling } from '../../domain/rules/decide';
import type { Place } from '../../domain/rules/place';
import { parseRule, type Rule } from '../../domain/rules/rule';

export interface RuleTexts {
  allow: string[];
  deny: string[];
}

const parsed = new Map<string, Rule | null>();

function rulesFrom(texts: string[]): Rule[] {
  return texts.flatMap((text) => {
    if (!parsed.has(text)) parsed.set(text, parseRule(text));
    return parsed.get(text) ?? [];
  });
}

export function placeOf(scope: RuleScope): Place {
  return { roots: ruleRootsOf(scope), home: homedir(), disk };
}

/** Files are judged both as named and with their links followed, and the stricter ruling stands. */
export function ruleOn(call: ToolUse, texts: RuleTexts, place: RuleScope): Ruling {
  try {
    return strictestRuling(call, texts, place);
  } catch {
    // A failure never turns into "allow".
    return texts.deny[0] === undefined ? { outcome: 'ask' } : { outcome: 'doubt', rule: texts.deny[0] };
  }
}

function strictestRuling(call: ToolUse, texts: RuleTexts, place: RuleScope): Ruling {
  const rules: RuleSet = { allow: rulesFrom(texts.allow), deny: rulesFrom(texts.deny), ...placeOf(place) };
  const asNamed = decide(call, rules);
  if (!call.files || call.command !== undefined || asNamed.outcome === 'deny') return asNamed;
  const files = { ...call.files, paths: call.files.paths.map((file) => disk.follow(file)) };
  const real = decide({ ...call, files }, { ...rules, home: canonical(rules.home) });
  return real.outcome === 'allow' || (real.outcome === 'ask' && asNamed.outcome === 'doubt') ? asNamed : real;
}

export function denialText(rule: string): string {
  return `Denied by the rule ${rule} in genie's settings or your role's profile. Do not try to get around it. Only a person can lift it: they take it out of that file, then run 'genie rules lift'.`;
}

/** For a call that the provider may run unasked: the hook's reply, if a deny rule stands in its way. */
export function objectionTo(call: ToolUse, deny: string[], place: RuleScope): RuleObjection | null {
  const sources = place.options?.forkOf?.checkouts;
  const misled = sources && objectionToSourceFolders(call, sources, placeOf(place));
  if (misled) return misled;
  const ruling = deny.length > 0 ? ruleOn(call, { allow: [], deny }, place) : undefined;
  if (ruling?.outcome === 'deny')
    return { type: 'block', rule: ruling.rule, message: denialText(ruling.rule) };
  if (ruling?.outcome !== 'doubt') return null;
  const message = `${describeDoubt(ruling.rule)}, so it runs only if a person allows it.`;
  return { type: 'doubt', rule: ruling.rule, message };
}
