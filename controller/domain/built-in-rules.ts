import { methodsWith } from '../../protocol/methods';

const AGENT_VERBS = new Set(methodsWith('agentVerb').map(([, verb]) => verb));

/**
 * The rules by which agents use genie without a prompt. The controller knows who calls, and itself refuses,
 * or asks a person about, whatever would go beyond the caller's rights.
 */
export const BUILT_IN_ALLOW = ['mcp__genie', ...[...AGENT_VERBS].map((verb) => `Bash(genie ${verb}:*)`)];
