import { parseRule } from './rule';

/** What a role's `tools` and `disallowedTools` come to. */
export interface ToolLimits {
  /** The deny rules that enforce them. */
  rules: string[];
  /** The only tools to offer the model; undefined for all. */
  only?: string[] | undefined;
  /** The tools not to offer it. */
  without: string[];
}

/** Undefined if none of these deny rules limits the tools. */
export function toolLimitsIn(deny: string[]): ToolLimits | undefined {
  const limits = deny.map(parseRule).filter((rule) => rule?.kind === 'toolset');
  if (limits.length === 0) return undefined;
  const listed = limits.filter(({ keeps }) => keeps).map(({ entries }) => entries);
  const removed = limits.filter(({ keeps }) => !keeps).flatMap(({ entries }) => entries);
  return {
    rules: limits.map(({ text }) => text),
    only: listed[0]?.map(({ text }) => text.replace(/\s*\(.*/s, '')),
    without: removed.filter(({ kind }) => kind === 'tool').map(({ text }) => text),
  };
}
