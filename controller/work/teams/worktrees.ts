import { existsSync } from 'node:fs';
import { GenieError, messageOf } from '../../../protocol/errors';
import type { GeniePaths } from '../../../protocol/paths';
import { oneLine } from '../../../protocol/text';
import type { Agent } from '../../entities/agent';
import type { Team } from '../../entities/team';
import type { Worktree, WorktreeState } from '../../entities/worktree';
import { isBranchName } from '../../system/git/base';
import { commitOf } from '../../system/git/changes';
import { bringHooks } from '../../system/git/hook-files';
import { copyIncluded, noteGenerated } from '../../system/git/local-files';
import { trashWorktree, undoWorktree, type Removal } from '../../system/git/trash/put';
import { noteSetup } from '../../system/git/trash/times';
import { beginSetup, endSetup, isSetupOutdated, isSetupUnderWay } from '../../system/git/setup-output';
import { catchUpSubmodules, checkSubmodules } from '../../system/git/submodules/follow';
import { findUnsaved, type Unsaved } from '../../system/git/unsaved';
import { addWorktree, checkBranchIsFree, checkoutHookOf, holdsWork } from '../../system/git/new-worktree';
import { markReady } from '../../system/git/ready-mark';
import type { NewWorktree } from '../../system/git/worktrees';
import { isFolder } from '../../support/files';
import { checkName } from '../../support/names';
import { KeyedQueue } from '../../support/serial';
import type { Crew } from './crew';
import { lockfileDigest } from '../../system/git/lockfiles';
import { removalOf } from '../../state/teams/places';
import { noticeOf, type Trash } from './trash';
import type { Setup } from './setup';
import { setupCommandOf } from './setup-command';
import { checkLiving, type Teams } from '../../state/teams/teams';
import type { WorktreeRows } from '../../state/teams/worktree-rows';

/** The label of a team's own worktree. */
export const OWN = '';
/** The label of the checkout in which a wish's work is validated. */
export const CHECK = 'check';
/** The label of the checkout in which checks run on the code as it was before the work. */
export const BASELINE = 'baseline';
/** The label of the checkout in which the pre-push hook runs. */
export const PUSH = 'push';
/** The label of the checkout in which a team is merged with its base. */
export const MERGE = 'merge';
/** The checkouts in which no agent works. */
export const FOR_CHECKS = [CHECK, BASELINE, PUSH, MERGE];

export interface WorktreesDeps {
  paths: GeniePaths;
  teams: Teams;
  worktreeRows: WorktreeRows;
  crew: Pick<Crew, 'in' | 'stop'>;
  setup: Pick<Setup, 'run'>;
  trash: Pick<Trash, 'tidy'>;
}

/** Makes a team's worktrees ready to run, and removes them without losing work. A call that a kill cut short is finished by the next. */
export class Worktrees {
  private readonly turns = new Map<string, KeyedQueue>();

  constructor(private readonly deps: WorktreesDeps) {}

  /**
   * Finishes each repeated set-up that a killed controller left running, so that later work is
   * not taken for its output.
   */
  start(): void {
    const { teams } = this.deps;
    for (const team of teams.all()) {
      for (const row of this.of(team).filter(
        ({ state, lockfiles }) => state === 'ready' && lockfiles === null,
      )) {
        this.exclusive(team, row.label, async () => {
          if (isFolder(row.path) && (await isSetupUnderWay(teams.gitOf(team).at(row.path))))
            await this.runSetup(team, row);
        }).catch((error: unknown) => teams.deps.log.info(messageOf(error)));
      }
    }
  }

  /** A set-up outlives the controller, so there is nothing to wait for. */
  close(): void {}

  find(team: Team, label: string): Worktree | undefined {
    return this.of(team).find((row) => row.label === label);
  }

  of(team: Team): Worktree[] {
    return this.deps.worktreeRows.of(team).filter((row) => row.state !== 'removed');
  }

  /**
   * A further worktree of the team, on a branch of its own or a detached HEAD. Resolves when it is ready to run or,
   * with `onlyFiles`, checked out.
   */
  ensure(
    team: Team,
    label: string,
    options: { from: string; branch: boolean; onlyFiles?: boolean },
  ): Promise<Worktree> {
    return this.exclusive(team, label, async () => {
      checkName('worktree', label);
      checkLiving(team);
      const earlier = await this.usable(team, label);
      const row = earlier ?? (await this.plan(team, label, options));
      if (row.state === 'adding') await this.add(team, row, { isNew: !earlier });
      return options.onlyFiles ? row : this.prepare(team, row);
    });
  }

  /** Makes the team's own worktree, which exists from its creation, ready to run. If its folder was deleted, the team branch is checked out again. */
  prepareOwn(team: Team): Promise<Worktree> {
    return this.exclusive(team, OWN, async () => {
      checkLiving(team);
      await this.own(team);
      const row = (await this.usable(team, OWN)) ?? (await this.own(team, 'adding'));
      if (row.state === 'adding') await this.add(team, row, { isNew: false });
      return this.prepare(team, row);
    });
  }

  /** Runs the set-up again if its command or a lockfile differs from when it last ran there, or with `force`. */
  refresh(team: Team, label: string, options: { force?: boolean } = {}): Promise<void> {
    return this.exclusive(team, label, async () => {
      checkLiving(team);
      const row = this.find(team, label);
      const { command } = await setupCommandOf(this.deps.teams, team);
      if (row?.state === 'ready') await checkSubmodules(this.deps.teams.gitOf(team).at(row.path));
      if (row?.state === 'preparing') await this.prepare(team, row);
      else if (row?.state === 'ready' && command !== undefined) {
        const git = this.deps.teams.gitOf(team).at(row.path);
        const isDue =
          options.force ||
          (await isSetupOutdated(git, command)) ||
          (await lockfileDigest(git)) !== row.lockfiles;
        if (isDue) await this.runSetup(team, row);
      }
    });
  }

  unsavedIn(team: Team, row: Worktree): Promise<Unsaved> {
    return findUnsaved(this.deps.teams.gitOf(team), this.removalOf(team, row));
  }

  /**
   * Stops the agents that work there, then moves the worktree and its branch to the trash; the team branch stays.
   * Returns how to get its unsaved work back, or null if there was none.
   */
  remove(team: Team, label: string): Promise<string | null> {
    return this.exclusive(team, label, async () => {
      const row = this.deps.worktreeRows.find(team, label);
      return row ? this.takeDown(team, row) : null;
    });
  }

  /** The row of the team's own worktree. */
  async own(team: Team, state: WorktreeState = 'preparing'): Promise<Worktree> {
    const { worktreeRows } = this.deps;
    const { worktree: path, branch, baseCommit } = team;
    return (
      worktreeRows.find(team, OWN) ?? worktreeRows.add(team, { label: OWN, path, branch, baseCommit, state })
    );
  }

  /** Resolves when all operations queued so far on the team's worktrees have ended. */
  settled(team: Team): Promise<void> {
    return this.turnsOf(team).drained();
  }

  private turnsOf(team: Team): KeyedQueue {
    const turns = this.turns.get(team.id) ?? new KeyedQueue();
    this.turns.set(team.id, turns);
    return turns;
  }

  private exclusive<T>(team: Team, label: string, task: () => Promise<T>): Promise<T> {
    return this.turnsOf(team).run(label, task);
  }

  /**
   * The worktree's row if it can be used; one that is gone or being removed is cleared away. If only its
   * folder was deleted, the row is marked to be checked out again.
   */
  private async usable(team: Team, label: string): Promise<Worktree | undefined> {
    const { worktreeRows, teams } = this.deps;
    const row = worktreeRows.find(team, label);
    if (!row || row.state === 'adding') return row;
    if (row.state === 'preparing' || row.state === 'ready') {
      if (isFolder(row.path)) return row;
      const tip = row.branch && (await commitOf(teams.gitOf(team), `refs/heads/${row.branch}`));
      // Reuse the row only if HEAD was at the branch's tip. Otherwise `takeDown` saves that HEAD first.
      if (tip && [tip, null].includes((await this.unsavedIn(team, row)).head)) {
        await worktreeRows.update(row, { state: 'adding', baseCommit: tip });
        return row;
      }
    }
    await this.takeDown(team, row);
    await worktreeRows.delete([row]);
    return undefined;
  }

  private async plan(
    team: Team,
    label: string,
    options: { from: string; branch: boolean },
  ): Promise<Worktree> {
    const { teams, worktreeRows } = this.deps;
    const git = teams.gitOf(team);
    const baseCommit = await commitOf(git, options.from);
    if (!baseCommit) {
      throw new GenieError(
        'not_found',
        `${team.workspace} has no "${oneLine(options.from, 100)}" to start a worktree from.`,
      );
    }
    // The separator is "+" because no team's name has one, and git can't have `team/x/1` beside `team/x`.
    const branch = options.branch ? `${team.branch}+${label}` : null;
    if (!(await isBranchName(git, `${team.branch}+${label}`))) {
      throw new GenieError('invalid_name', `Git refuses "${label}" in the name of a branch. Choose another.`);
    }
    if (branch) await checkBranchIsFree(git, branch);
    let path = `${team.worktree}--${label}`;
    for (let number = 2; existsSync(path) || worktreeRows.at(path); number++) {
      path = `${team.worktree}--${label}-${number}`;
    }
    return worktreeRows.add(team, { label, path, branch, baseCommit, state: 'adding' });
  }

  private add(team: Team, row: Worktree, { isNew }: { isNew: boolean }): Promise<void> {
    const { teams, worktreeRows } = this.deps;
    const git = teams.gitOf(team);
    const plan: NewWorktree = { worktree: row.path, branch: row.branch, baseCommit: row.baseCommit };
    return teams.repositories.run(team.workspace, async () => {
      if (!(await holdsWork(git, plan))) {
        await trashWorktree(git, this.removalOf(team, row));
        await addWorktree(git, plan).catch(async (error: unknown) => {
          // Undo only a new worktree: a branch that existed before may hold the only copy of its commits.
          if (!isNew) throw error;
          await undoWorktree(git, this.removalOf(team, row), row.baseCommit);
          await worktreeRows.delete([row]);
          throw error;
        });
      }
      await worktreeRows.update(row, { state: 'preparing' });
    });
  }

  private async prepare(team: Team, row: Worktree): Promise<Worktree> {
    if (row.state !== 'preparing') return row;
    const main = this.deps.teams.gitOf(team);
    await catchUpSubmodules(main.at(row.path));
    await copyIncluded(this.deps.teams.checkoutsOf(team), main.at(row.path));
    await bringHooks(main.at(row.path));
    const isUntouched = row.setups === 0;
    await this.runSetup(team, row);
    if (isUntouched) {
      // Only a set-up or a hook can have generated files, and looking for them takes a pass over the whole worktree.
      const hadSetup = row.lockfiles !== '';
      const hasRun = hadSetup || (await checkoutHookOf(main)) !== null;
      await (hasRun ? noteGenerated : markReady)(main.at(row.path));
    }
    await this.deps.worktreeRows.update(row, { state: 'ready' });
    return row;
  }

  private async runSetup(team: Team, row: Worktree): Promise<void> {
    const { teams, worktreeRows, setup, crew } = this.deps;
    const { command, isDetected } = await setupCommandOf(teams, team);
    const git = teams.gitOf(team).at(row.path);
    const running = (): Agent[] => crew.in(row.path).filter(({ status }) => status === 'running');
    // Forget the lockfiles' digest first, so that a set-up that fails halfway is run again.
    await worktreeRows.update(row, { lockfiles: null });
    const from = Date.now();
    // Anybody may have worked there while a run was left without a controller.
    const isAlone = command !== undefined && running().length === 0 && !(await isSetupUnderWay(git));
    try {
      if (command !== undefined) {
        const isUntouched = !team.isSandboxed || (await this.isUntouched(team, row));
        await beginSetup(git, command, { isShared: running().length > 0 });
        await setup.run(team, row, command, { isUntouched, isDetected });
      }
    } finally {
      if (isAlone && isFolder(row.path) && running().length === 0)
        await noteSetup(git, { from, to: Date.now() + 1 });
      if (isFolder(row.path) && !running().some(({ source }) => source === 'setup')) await endSetup(git);
    }
    await worktreeRows.update(row, { lockfiles: command === undefined ? '' : await lockfileDigest(git) });
  }

  /** Whether the worktree is a new checkout of the team's base, in which no agent has been. */
  private async isUntouched(team: Team, row: Worktree): Promise<boolean> {
    const { teams, crew } = this.deps;
    if (row.state !== 'preparing' || crew.in(row.path).some(({ source }) => source !== 'setup')) return false;
    // Another team's branch holds what agents wrote.
    if (team.base.startsWith('team/')) return false;
    // Members can be started in the team's own worktree after a set-up that failed, and be gone again.
    if (row.label === OWN && row.setups > 0 && team.wish === null) return false;
    const head = await commitOf(teams.gitOf(team).at(row.path), 'HEAD');
    return head === team.baseCommit && row.baseCommit === team.baseCommit;
  }

  private async takeDown(team: Team, row: Worktree): Promise<string | null> {
    const { teams, worktreeRows, crew, trash } = this.deps;
    if (row.state === 'removed') return row.rescue;
    await crew.stop(crew.in(row.path));
    await worktreeRows.update(row, { state: 'removing' });
    const removal = { ...this.removalOf(team, row), key: row.id, deletesBranch: row.label !== OWN };
    const entries = await trashWorktree(teams.gitOf(team), removal, (task) =>
      teams.repositories.run(team.workspace, task),
    );
    const rescue = noticeOf(entries) ?? row.rescue;
    if (rescue) teams.deps.log.info(rescue);
    teams.removeSandboxesIn(row.path);
    await worktreeRows.update(row, { state: 'removed', rescue });
    void trash.tidy();
    return rescue;
  }

  private removalOf(team: Team, row: Worktree): Removal {
    return {
      ...removalOf(this.deps.paths, team, row),
      isForChecks: FOR_CHECKS.includes(row.label),
    };
  }
}
