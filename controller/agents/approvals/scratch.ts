import type { ToolUse } from '../../domain/tool-use';

const NO_EDITS = 'Edit(**)';

interface Subject {
  options: { sandbox?: boolean | undefined; grants?: { isScratch?: boolean } | undefined };
}

/**
 * The deny rules for a call or, without one, for the agent's sandbox. Tests write files, and nothing leaves a scratch
 * checkout in a sandbox. So there the rule against all edits holds only for the edit tools.
 */
export function denyRulesFor({ options }: Subject, deny: string[], call?: ToolUse): string[] {
  const mayWrite = options.sandbox && options.grants?.isScratch && !call?.files;
  return mayWrite ? deny.filter((rule) => rule !== NO_EDITS) : deny;
}
