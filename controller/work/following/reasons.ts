// Why a pull request can't become green by itself, and what a person can do.
import type { Unread } from '../../../protocol/pull-requests';
import { oneLine } from '../../../protocol/text';

export const MERGEABILITY_UNKNOWN =
  'GitHub still does not say whether the pull request can be merged. Look at its page; a new push has GitHub work it out again.';

export function neverReported(names: string[], base: string): string {
  const list = oneLine(names.map((name) => `"${name}"`).join(', '), 200);
  const checks = names.length > 1 ? `the checks ${list}, which have` : `the check ${list}, which has`;
  return `${base} requires ${checks} not reported. Look for a filter on paths or drafts, or a renamed job, and mend the workflow or the branch's rules.`;
}

export function checksBarred(host: string, refusal: string): Unread {
  return {
    kind: 'error',
    message: `This sign-in may not read the checks, as is usual for a fine-grained token. Use 'gh auth login --hostname ${host}', or hand over a classic GH_TOKEN with 'genie team pr'. ${refusal}`,
  };
}
