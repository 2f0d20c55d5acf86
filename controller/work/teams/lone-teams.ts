import { GenieError } from '../../../protocol/errors';
import type { AgentChange, TeamLeft } from '../../../protocol/methods/agents';
import type { Team } from '../../entities/team';
import { isFolder } from '../../support/files';
import type { Log } from '../../support/log';
import { KeyedQueue } from '../../support/serial';
import { someOf } from '../../system/git/changes';
import type { Crew } from './crew';
import type { Disbander } from './disbander';
import { branchStateOf, hasBranch } from './leftovers';
import { strandedWork, type StrandedDeps } from './stranded-work';
import type { Worktrees } from './worktrees';

export interface LoneTeamsDeps extends StrandedDeps {
  worktrees: Pick<Worktrees, 'of'>;
  crew: Pick<Crew, 'of' | 'in'>;
  disbander: Pick<Disbander, 'disband'>;
  log: Log;
}

/** Ends a team of one when its agent is gone. It is disbanded if it holds no work, and otherwise marked done. */
export class LoneTeams {
  private readonly turns = new KeyedQueue();

  constructor(private readonly deps: LoneTeamsDeps) {}

  /** The last controller may have died between the agent's end and its team's. */
  start(): void {
    const { teams, log } = this.deps;
    for (const team of teams.all().filter(({ phase }) => phase === 'active'))
      this.settle(team).catch((error: unknown) => log.error(`Could not end the team ${team.name}`, error));
  }

  close(): Promise<void> {
    return this.turns.drained();
  }

  /** Adds to the news of an agent's end what became of its team. */
  async after(change: AgentChange): Promise<AgentChange> {
    const { agent, changed } = change;
    const team = changed && agent.team !== null ? this.deps.teams.find(agent.team) : undefined;
    const teamLeft = team && (await this.settle(team));
    return teamLeft ? { ...change, teamLeft } : change;
  }

  private settle(team: Team): Promise<TeamLeft | null> {
    return this.turns.run(team.id, async () => {
      const { teams, disbander } = this.deps;
      if (!this.isDeserted(team)) return null;
      const { name, branch, worktree } = team;
      const git = teams.gitOf(team);
      try {
        const holds = await this.workOf(team);
        if (!this.isDeserted(team)) return null;
        if (holds !== null) return await this.keep(team, holds);
        const { rescued } = await disbander.disband(team, { force: false });
        return { name, worktree, branch: (await hasBranch(git, team)) ? branch : null, holds, rescued };
      } catch (error) {
        if (!(error instanceof GenieError) || team.phase === 'disbanded') throw error;
        const isUnsaved = error.code === 'unsaved_work';
        return this.keep(team, isUnsaved ? 'uncommitted work' : `what git can't read (${error.message})`);
      }
    });
  }

  /** A team with further worktrees is being revised, and its run decides when it ends. */
  private isDeserted(team: Team): boolean {
    const { crew, worktrees } = this.deps;
    const isEmpty = team.isSolo && team.phase !== 'disbanded' && crew.of(team).length === 0;
    return isEmpty && worktrees.of(team).length <= 1;
  }

  /** What the team is kept for, other than uncommitted changes, which the disband itself finds. */
  private async workOf(team: Team): Promise<string | null> {
    const { teams, crew } = this.deps;
    if ((await branchStateOf(teams.gitOf(team), team)).name === 'unmerged')
      return `commits that ${team.base} lacks`;
    const [guest] = crew.in(team.worktree);
    if (guest) return `the work of the agent "${guest.name}"`;
    if (!isFolder(team.worktree)) return null;
    const stranded = await strandedWork(this.deps, team, team.worktree, [team.baseCommit]);
    return stranded.length > 0
      ? `work that no commit has (${someOf(stranded.map(({ file }) => file))})`
      : null;
  }

  private async keep(team: Team, holds: string): Promise<TeamLeft> {
    const { name, branch, worktree } = team;
    await this.deps.teams.update(team, {
      phase: 'done',
      reason: `Its agent is gone. ${worktree} holds ${holds}.`,
    });
    return { name, worktree, branch, holds, rescued: [] };
  }
}
