import { oneLine } from '../../../protocol/text';
import { parseRule } from '../../domain/rules/rule';

/** As in Claude Code, a wildcard allows tools of one MCP server only. So a divider such as "***" allows nothing. */
const ALLOWABLE_TOOL = /^(?:\w[\w.-]*|mcp__[\w.-]+__[\w*.-]*)$/;

/** Leaves out the entries that are no rules, which can only allow less. What is no list stays, to be refused. */
export function readableAllowList(list: unknown, key: string, warn: (warning: string) => void): unknown {
  if (!Array.isArray(list)) return list;
  return list.filter((entry: unknown) => {
    if (isAllowRule(entry)) return true;
    const quoted = oneLine(JSON.stringify(entry), 200);
    warn(`${quoted} in "${key}" is skipped, because it is no rule that can allow. Correct or remove it.`);
    return false;
  });
}

function isAllowRule(entry: unknown): boolean {
  const rule = typeof entry === 'string' ? parseRule(entry) : null;
  if (!rule || rule.kind === 'toolset' || rule.kind === 'ask') return false;
  return rule.kind !== 'tool' || ALLOWABLE_TOOL.test(rule.tool);
}
