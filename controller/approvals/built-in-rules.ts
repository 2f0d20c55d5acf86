/**
 * The genie verbs that agents use without a prompt. The controller knows who calls, and itself refuses,
 * or asks a person about, whatever in them would go beyond the caller's rights.
 */
const AGENT_VERBS = [
  'ls',
  'read',
  'history',
  'search',
  'usage',
  'inbox',
  'chat',
  'send',
  'done',
  'blocked',
  'verdict',
  'status',
  'work',
  'reset',
  'team continue',
  'team pr',
  'spawn',
  'wish ls',
  'wish check',
  'agent ls',
  'stop',
  'resume',
  'kill',
  'answer',
  'approval',
  'council',
  'sessions',
  'team ls',
  'team hire',
  'team fire',
  'team done',
];

export const BUILT_IN_ALLOW = ['mcp__genie', ...AGENT_VERBS.map((verb) => `Bash(genie ${verb}:*)`)];
