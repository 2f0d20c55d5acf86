export type TeamPhase = 'active' | 'review' | 'done' | 'blocked' | 'disbanded';

export interface TeamView {
  id: string;
  name: string;
  phase: TeamPhase;
  branch: string;
  base: string;
  worktree: string;
  workspace: string;
  host: string;
  wish: string | null;
  /** Names of its agents, except killed ones. */
  members: string[];
  pr: string | null;
}
