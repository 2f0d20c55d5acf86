import { methodsWith, type MethodName } from '.';

/** The methods that `genie mcp` offers to agents, by tool name. The controller still decides what each may do. */
export const TOOLS: Readonly<Record<string, MethodName>> = Object.fromEntries(
  methodsWith('tool').map(([method, tool]) => [tool, method]),
);

/** Parameters that the server fills in, so that a model never sees them. */
export const SUPPLIED_PARAMS = ['requestId', 'env'];
