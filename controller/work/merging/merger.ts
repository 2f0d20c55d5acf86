import { GenieError, messageOf } from '../../../protocol/errors';
import type { Leftovers, TeamMerged } from '../../../protocol/methods/merging';
import { oneLine } from '../../../protocol/text';
import type { Team } from '../../entities/team';
import { checkLiving } from '../../state/teams/teams';
import { isFolder } from '../../support/files';
import type { Log } from '../../support/log';
import { KeyedQueue } from '../../support/serial';
import { commitOf, someOf } from '../../system/git/changes';
import { configOf } from '../../system/git/config';
import { changesNothing, isAncestor } from '../../system/git/history';
import { hasCommitHooks } from '../../system/git/hook-files';
import { hasOwnWork, hasWorkOf } from '../../system/git/merged';
import { driversIn } from '../../system/git/programs';
import type { Git } from '../../system/git/run';
import { submodulesOf } from '../../system/git/submodules/declared';
import { MERGE } from '../teams/worktrees';
import { gitOf, type StepDependencies } from '../wishes/context';
import type { WishEngine } from '../wishes/engine';
import { masked, PublishGuard, Unpublishable } from '../wishes/publish-guard';
import { unpublishableIn } from '../wishes/pull-request';
import { routeOf } from '../wishes/route';
import { CheckTree } from '../wishes/steps/check-tree';
import { CheckRunner, type CheckContext } from '../wishes/steps/checkout';
import { endValidations } from '../wishes/validation';
import { combine, sideOf, type Plan } from './candidate';
import { aboutWhatStays, gatherWork, noteStranded, type Gathering } from '../wishes/gathering';
import { noteStanding } from './standing';
import { checkMovable, moveBase, targetOf, type Target } from './target';

/** How often a merge starts over because somebody has moved the base meanwhile. */
const MAX_TRIES = 3;
const MAX_KEPT_MERGES = 20;
/** A folder of build output that nobody ignored can hold thousands. */
const MAX_KEPT_FILES = 1000;

export interface MergerDependencies extends Pick<
  StepDependencies,
  'teams' | 'worktrees' | 'settings' | 'clock' | 'registry' | 'logs' | 'bus'
> {
  engine: Pick<WishEngine, 'runOf'>;
  log: Log;
}

export interface MergeRequest extends Gathering {
  isSquash: boolean;
  check: string | undefined;
  signal: AbortSignal;
}

export type Merged = Pick<TeamMerged, 'outcome' | 'commit' | 'files' | 'checkout' | 'warnings'>;

/**
 * Merges teams into their bases. All is made and checked apart, and the last step moves the base to exactly that, so a
 * killed controller leaves nothing to finish but its checkout.
 */
export class Merger {
  private readonly turns = new KeyedQueue();
  private readonly closing = new AbortController();

  constructor(private readonly deps: MergerDependencies) {}

  start(): void {
    const { teams, worktrees, registry, bus } = this.deps;
    for (const team of teams.all().filter((each) => worktrees.find(each, MERGE))) {
      this.inBackground(team, async () => {
        await endValidations(team);
        await this.tidy(team);
      });
    }
    // Further work makes a merged team unmerged again.
    bus.subscribe((event) => {
      if (event.type !== 'turn' || event.turn.state !== 'ended') return;
      const team = teams.find(registry.get(event.turn.agentId)?.team ?? '');
      if (team && team.mergedInto !== null) this.inBackground(team, () => noteStanding(teams, team));
    }, this.closing.signal);
  }

  close(): void {
    this.closing.abort();
  }

  /** One task at a time commits in a team's worktree. */
  exclusive<T>(team: Team, task: () => Promise<T>): Promise<T> {
    return this.turns.run(team.id, task);
  }

  /** Call it within `exclusive`. */
  async merge(team: Team, request: MergeRequest, leftovers: Leftovers): Promise<Merged> {
    const signal = AbortSignal.any([request.signal, this.closing.signal]);
    try {
      return await this.turns.run(`${team.workspace}\0${team.base}`, async () => {
        for (let tries = 0; tries < MAX_TRIES; tries++) {
          const merged = await this.attempt(team, { ...request, signal }, leftovers);
          if (merged) return merged;
        }
        throw new GenieError(
          'invalid_state',
          `${team.base} has moved ${MAX_TRIES} times during the merge. Nothing was merged. Try again when it rests.`,
        );
      });
    } finally {
      await this.tidy(team).catch((error: unknown) => this.complain(team, error));
    }
  }

  gather(team: Team, gathering: Gathering): Promise<Leftovers> {
    return gatherWork(this.deps, team, gathering);
  }

  noteStranded(team: Team): Promise<void> {
    return noteStranded(this.deps, team);
  }

  /** Null if the base has moved meanwhile. */
  private async attempt(team: Team, request: MergeRequest, leftovers: Leftovers): Promise<Merged | null> {
    const { teams, engine } = this.deps;
    const { isSquash, check, given, signal } = request;
    signal.throwIfAborted();
    const git = await gitOf(teams, team);
    const tip = await commitOf(git, `refs/heads/${team.branch}`);
    if (tip === null) throw nothingToMerge(team, leftovers, 'no longer exists');
    const target = await targetOf(git, team, tip);
    const { local, onto, warnings } = target;
    const unchanged: Merged = {
      outcome: 'already-merged',
      commit: onto,
      files: [],
      checkout: null,
      warnings: [],
    };
    const hasWork = await hasWorkOf(git, team, { tip, base: onto });
    if (hasWork && !team.merges && !(await hasOwnWork(git, team, tip)))
      throw nothingToMerge(team, leftovers, 'has no commits of its own');
    if (hasWork && onto === (local ?? onto)) return unchanged;
    if (!hasWork && (await changesNothing(git, onto, tip)) && !team.merges)
      throw nothingToMerge(team, leftovers, `changes no file of ${team.base}`);

    await checkMovable(teams, team, target, null);
    const title = engine.runOf(team)?.wish?.title;
    const plan = { tip, onto, isSquash, title, given, ...(await sideOf(teams, git, team, { tip, onto })) };
    const outcome = hasWork ? 'fast-forward' : await outcomeOf(git, team, target, plan);
    if (!isSquash) await this.vet(git, team, plan, tip, request);
    let checkout: CheckRunner<CheckContext> | undefined;
    const open = async (): Promise<CheckRunner<CheckContext>> =>
      (checkout ??= await this.open(git, team, onto, request));
    const forward = hasWork ? onto : tip;
    const commit = outcome === 'fast-forward' ? forward : await combine(teams, team, await open(), plan);
    if (commit === local) return unchanged;
    // This also sees what the hooks have added.
    if (outcome !== 'fast-forward') await this.vet(git, team, plan, commit, request);
    if (check !== undefined) {
      await checkMovable(teams, team, target, commit);
      await this.runCheck(team, await open(), commit, check);
    }

    signal.throwIfAborted();
    checkLiving(team);
    // Stored first, since the base may move although the controller dies. Git tells whether it did.
    const record = { tip, commit, leftOut: leftovers.leftOut.slice(0, MAX_KEPT_FILES) };
    await teams.update(team, { merges: [...(team.merges ?? []), record].slice(-MAX_KEPT_MERGES) });
    const moved = await moveBase(teams, team, target, commit);
    if (!moved) return null;
    const files = await git.list(['diff', '--name-only', '--no-renames', '-z', onto, commit, '--']);
    const stale = moved.checkout === null ? [] : await staleSubmodules(git, commit, files, moved.checkout);
    return { outcome, commit, files, ...moved, warnings: [...warnings, ...stale] };
  }

  /** The set-up may take minutes, so it runs only if a check, a hook or a merge driver could need it. */
  private async open(
    git: Git,
    team: Team,
    commit: string,
    { check, signal }: MergeRequest,
  ): Promise<CheckRunner<CheckContext>> {
    const config = await configOf(git);
    const hasDriver = driversIn(config).some(([key]) => key.startsWith('merge.'));
    const runsCode =
      check !== undefined || hasDriver || config.has('core.hookspath') || (await hasCommitHooks(git));
    const context = { ...this.deps, current: { team }, signal };
    return CheckRunner.open(context, git, MERGE, commit, { onlyFiles: !runsCode });
  }

  /** Throws if `commit` would bring into the base what must never be pushed. */
  private async vet(git: Git, team: Team, plan: Plan, commit: string, request: MergeRequest): Promise<void> {
    const { allowed, isSquash } = request;
    const guard = await PublishGuard.of(this.deps.teams, team, await routeOf(git, team), allowed);
    const findings = await unpublishableIn(git, team, guard, { commit, base: plan.onto, allowed, isSquash });
    if (findings.length === 0) return;
    const remedy = isSquash
      ? `Take that out in ${team.worktree}.`
      : `A squash leaves out what only earlier commits hold: 'genie team merge ${team.name} --squash'.`;
    throw new Unpublishable(findings, `Nothing was merged. ${remedy}`);
  }

  private async runCheck(
    team: Team,
    checkout: CheckRunner<CheckContext>,
    commit: string,
    check: string,
  ): Promise<void> {
    await checkout.moveTo(commit);
    const [outcome] = await checkout.attempt([check], checkout.timeoutMs(), { isRerunFree: false });
    if (!outcome?.failure) return;
    const output = await masked(this.deps.teams, team, outcome.output);
    const limit = outcome.hasTimedOut ? ' The setting wishes.validationTimeout gives it more time.' : '';
    const cause = `The check ${outcome.failure} on the merged result, so ${team.base} is unchanged.${limit}`;
    throw new GenieError('check_failed', `${cause}\n${output}`, { cause, output });
  }

  private async tidy(team: Team): Promise<void> {
    const { teams, worktrees } = this.deps;
    await noteStanding(teams, team);
    const row = worktrees.find(team, MERGE);
    if (!row) return;
    // Otherwise the trash would keep a conflict, or the commits of the base, as unsaved work.
    if (row.state !== 'adding' && isFolder(row.path)) {
      const git = teams.gitOf(team).at(row.path);
      const tip = await commitOf(git, `refs/heads/${team.branch}`);
      await (await CheckTree.open(git)).moveTo(tip ?? team.baseCommit);
    }
    await worktrees.remove(team, MERGE);
  }

  private inBackground(team: Team, task: () => Promise<void>): void {
    this.exclusive(team, task).catch((error: unknown) => this.complain(team, error));
  }

  private complain({ name }: Team, error: unknown): void {
    this.deps.log.error(`Could not follow up the merge of the team ${name}`, messageOf(error));
  }
}

/** How the work gets into the base. Throws where the user's history or settings rule that way out. */
async function outcomeOf(git: Git, team: Team, target: Target, plan: Plan): Promise<Merged['outcome']> {
  const { name, base, branch } = team;
  if (plan.isSquash && target.divergedFrom !== null) {
    throw new GenieError(
      'invalid_state',
      `${branch} builds on commits of ${target.divergedFrom} that your ${base} lacks, and a squash would take them in. Pull those into ${base}, then try again.`,
    );
  }
  if (plan.isSquash) return 'squash';
  if (target.fastForward !== 'never' && (await isAncestor(git, plan.onto, plan.tip))) return 'fast-forward';
  if (target.fastForward !== 'always') return 'merge';
  throw new GenieError(
    'invalid_state',
    `${base} has moved on, and your git settings allow only fast-forwards into it. Nothing was merged. Make it one commit on top with 'genie team merge ${name} --squash'.`,
  );
}

function nothingToMerge(team: Team, leftovers: Leftovers, why: string): GenieError {
  const sentences = [
    `${team.branch} ${why}, so there is nothing to merge.`,
    ...aboutWhatStays(team, leftovers),
  ];
  return new GenieError('invalid_state', sentences.join(' '));
}

/** Like git's own merge, this moves a submodule's pointer and not its checkout, which may need a fetch. */
async function staleSubmodules(
  git: Git,
  commit: string,
  files: string[],
  checkout: string,
): Promise<string[]> {
  const moved = (await submodulesOf(git, commit)).flatMap(({ folder }) =>
    files.includes(folder) ? folder : [],
  );
  if (moved.length === 0) return [];
  return [
    `The merge moved the submodule ${someOf(moved)}. Follow it with 'git submodule update --init --recursive' in ${oneLine(checkout, 500)}.`,
  ];
}
