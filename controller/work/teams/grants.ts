import type { Grants } from '../../entities/agent';
import { suggestRules } from '../../domain/rules/suggest';
import { SETTINGS_NAMES } from '../../providers/providers';
import type { Task } from '../../domain/run';

const LOOKING = ['status', 'diff', 'log', 'show'];
const COMMITTING = ['add', 'commit', 'rm', 'mv'];
/** A slash among the exceptions of a glob would make it match everything. */
const TOP_NAMES = new Set(SETTINGS_NAMES.map((name) => name.split('/')[0]));
/** Allows edits in the worktree, except to git's and the providers' own settings. */
const OWN_FILES = `Edit(./!(${[...TOP_NAMES].join('|')}))`;

/** A wish's lead writes no code, so it gets only the git commands that read. */
export const LEAD_GRANTS: Grants = { allow: gitRules(LOOKING), commands: [] };

/** What a wish's agent may do unasked, besides what the user's own mode and rules allow. */
export function grantsFor({ kind }: Task, checks: string[], cwd: string): Grants {
  const commands = checks.flatMap((script) => [
    script.trim(),
    ...script.split('\n').map((line) => line.trim()),
  ]);
  const parts = commands.flatMap((command) => suggestRules({ tool: 'Bash', input: {}, command }, cwd));
  const verbs = kind === 'review' ? LOOKING : [...LOOKING, ...COMMITTING];
  return {
    allow: [...new Set([...(kind === 'review' ? [] : [OWN_FILES]), ...gitRules(verbs), ...parts])],
    commands: checks.map((script) => script.trim()).filter(Boolean),
    ...(kind === 'review' && { isScratch: true }),
  };
}

function gitRules(verbs: string[]): string[] {
  return verbs.map((verb) => `Bash(git ${verb}:*)`);
}
