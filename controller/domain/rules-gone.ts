export const RULES_GONE =
  'Denied, because genie cannot check its deny rules: its files in GENIE_HOME are deleted, moved or broken. Stop, and tell the user.';

/** What stops a call on every provider, for when it is not even known which one asks. */
export const RULES_GONE_REPLY = {
  hookSpecificOutput: {
    hookEventName: 'PreToolUse',
    permissionDecision: 'deny',
    permissionDecisionReason: RULES_GONE,
  },
};
