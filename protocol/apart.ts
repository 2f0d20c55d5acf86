import type { SpawnResult } from './methods/agents';

/** Names the branch of an agent that works apart, and what it starts from. */
export function branchText({
  branch,
  base,
  baseCommit,
  isDetached,
}: NonNullable<SpawnResult['apart']>): string {
  const start = isDetached ? `the detached HEAD ${baseCommit.slice(0, 7)}, for ${base}` : base;
  return `${branch} (from ${start})`;
}
