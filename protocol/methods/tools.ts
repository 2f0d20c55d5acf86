import { methodsWith, type MethodName } from '.';

/** The methods that `genie mcp` offers to agents, by tool name. The controller still decides what each may do. */
export const TOOLS: Readonly<Record<string, MethodName>> = Object.fromEntries(
  methodsWith('tool').map(([method, tool]) => [tool, method]),
);

/** Parameters that a model never sees: the server fills them in. */
export const SUPPLIED_PARAMS = ['requestId', 'env'];
