import type { LaunchOptions } from '../../entities/agent';

/**
 * Hides from the model the tools that its role may not use. Bash and MCP tools stay, because genie's verbs
 * need them; the role's deny rules stop any other use of those.
 */
export function toolFlags({ toolLimits, readOnly }: LaunchOptions): string[] {
  if (!toolLimits || readOnly) return [];
  const hideable = (tools: string[]): string[] => tools.filter((tool) => /^(?!bash$|mcp__)\w+$/i.test(tool));
  const { only, without } = toolLimits;
  return [
    ...(only ? [`--tools=${[...hideable(only), 'Bash', 'ExitPlanMode'].join(',')}`] : []),
    ...hideable(without).map((tool) => `--disallowedTools=${tool}`),
  ];
}
