import { GenieError, messageOf } from '../../../protocol/errors';
import { plural } from '../../../protocol/text';
import type { Team } from '../../entities/team';
import type { Worktree } from '../../entities/worktree';
import { someOf } from '../../system/git/changes';
import type { Unsaved } from '../../system/git/unsaved';
import type { Log } from '../../support/log';
import { nameKey } from '../../support/names';
import { dropIdleBranch } from './leftovers';
import type { Crew } from './crew';
import type { Teams } from '../../state/teams/teams';
import type { WorktreeRows } from '../../state/teams/worktree-rows';
import { FOR_CHECKS, type Worktrees } from './worktrees';

export interface DisbanderDeps {
  teams: Teams;
  worktrees: Worktrees;
  worktreeRows: WorktreeRows;
  crew: Pick<Crew, 'of' | 'dismiss'>;
  log: Log;
}

/** Ends a team. The phase is stored first, so a controller that is killed halfway goes on at its next start. */
export class Disbander {
  constructor(private readonly deps: DisbanderDeps) {}

  start(): void {
    const { teams, log } = this.deps;
    for (const team of teams.disbanding()) {
      this.disband(team, { force: true }).catch((error: unknown) =>
        log.error(`Could not finish disbanding the team ${team.name}`, error),
      );
    }
  }

  close(): Promise<void> {
    return this.deps.teams.endings.drained();
  }

  /** `rescued` says, for each worktree that held any, how to get its work back. A second call says so again. */
  disband(team: Team, { force }: { force: boolean }): Promise<{ rescued: string[] }> {
    const { teams, worktrees, worktreeRows, crew } = this.deps;
    return teams.endings.run(nameKey(team.name), async () => {
      await teams.foreign.forget(team);
      if (team.rescued) return { rescued: team.rescued };
      await worktrees.own(team);
      if (team.phase !== 'disbanded') {
        if (!force) await this.checkNothingUnsaved(team);
        await worktreeRows.delete(worktreeRows.of(team).filter(({ state }) => state === 'removed'));
        await teams.update(team, { phase: 'disbanded', reason: null });
      }
      while (crew.of(team).length > 0) await crew.dismiss(crew.of(team));
      await worktrees.settled(team);
      for (const { label, path } of worktrees.of(team)) {
        await worktrees.remove(team, label).catch((error: unknown) => {
          throw new GenieError(
            'invalid_state',
            `Could not remove ${path}, and nothing in it is lost. Put this right, then run 'genie team disband ${team.name}' again: ${messageOf(error)}`,
          );
        });
      }
      const rescued = worktreeRows.of(team).flatMap(({ rescue }) => rescue ?? []);
      // Without `force`, all that can have been saved is ignored files, such as build output.
      if (!force || rescued.length === 0)
        await teams.repositories.run(team.workspace, () => dropIdleBranch(teams.gitOf(team), team));
      await teams.bury(team, rescued);
      return { rescued };
    });
  }

  /** Throws `unsaved_work` where a disband without `force` would. */
  async checkNothingUnsaved(team: Team): Promise<void> {
    const { worktrees } = this.deps;
    const findings: string[] = [];
    for (const row of worktrees.of(team).filter(mayHoldWork)) {
      // Ignore the error if a wish that has just ended removed this worktree meanwhile. That saved its work.
      const unsaved = await worktrees.unsavedIn(team, row).catch((error: unknown) => {
        if (mayHoldWork(row)) throw error;
      });
      const found = unsaved && mayHoldWork(row) && describe(unsaved, team.branch);
      if (found) findings.push(`  ${row.path}: ${found}`);
    }
    if (findings.length === 0) return;
    const remedy = `Commit it to ${team.branch}, or run 'genie team disband ${team.name} --force', which keeps it in the trash.`;
    const cause = [`The team "${team.name}" has work that is not on its branch:`, ...findings].join('\n');
    throw new GenieError('unsaved_work', `${cause}\n${remedy}`, { cause });
  }
}

/** False for genie's own checkouts, where a running check may leave files. Those are still saved on removal. */
function mayHoldWork({ state, label }: Worktree): boolean {
  if (FOR_CHECKS.includes(label)) return false;
  return state !== 'adding' && state !== 'removing' && state !== 'removed';
}

function describe(unsaved: Unsaved, branch: string): string {
  const { isUnreadable, files, repositories, commits, stashes, abandoned } = unsaved;
  const uncommitted = files.filter((file) => !repositories.includes(`${file}/`));
  return [
    isUnreadable && 'git cannot read this folder',
    uncommitted.length > 0 && `uncommitted ${someOf(uncommitted)}`,
    repositories.length > 0 && `uncommitted or unpushed work in ${someOf(repositories)}`,
    commits > 0 && `${plural(commits, 'commit')} that ${branch} lacks`,
    stashes > 0 && 'stashed changes',
    abandoned > 0 && `${plural(abandoned, 'commit')} on no branch, which 'git reflog' there may show`,
  ]
    .filter(Boolean)
    .join('; ');
}
