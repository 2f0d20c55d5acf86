import { createHash } from 'node:crypto';
import { GenieError } from '../../../protocol/errors';
import { checkLead, checkPerson } from '../../agents/approvals/rights';
import type { Launcher } from '../../agents/launch/launcher';
import type { Agent } from '../../entities/agent';
import type { Sandboxes } from '../../state/sandboxes/sandboxes';
import type { Call, HandlersOf } from '../../system/rpc/handlers';
import type { Store } from '../../system/store/store';
import { timelineOf } from '../teams/timeline';
import { draftFrom } from './commit-messages';
import type { Trash } from '../teams/trash';
import type { CleanDependencies } from './clean';
import { cleanWithTrash } from './clean-trash';
import { letThrough, needlessAllowances } from './allowed-files';
import { checkCast } from './cast';
import { agentIdOf, type StepDependencies, type TeamRun } from './context';
import type { Fact } from './facts';
import { acceptWish, untrustedCommands } from './intake';
import { notNow } from './lookup';
import { followMovedWishes } from './moved';
import { pullRequestHandlers, type PullRequestDependencies } from './pull-request-handlers';
import { openingsFor } from './sandbox-refusals';
import { reloaded, reopenedGroups } from './reload';
import { hasEnded, isFinished, isUnderWay, workOf, type Task } from '../../domain/run';
import type { PullRequestKeeper } from './rounds/keeper';
import { detailsOf } from './status';

/** How often a lead may continue or reset a run. After that, only a person may. */
const MAX_RETRIES = 3;

export type RunHandlerDependencies = StepDependencies &
  CleanDependencies & { trash: Trash } & PullRequestDependencies & {
    store: Store;
    launcher: Launcher;
    sandboxes: Sandboxes;
    keeper: PullRequestKeeper;
  };

export function runHandlers(deps: RunHandlerDependencies): Omit<HandlersOf<'runs'>, 'runs/green'> {
  const { registry, directory, settings, bus, engine, lookup } = deps;

  /** The run that a person, or its own lead, wants to steer. */
  async function steered(
    what: string,
    { caller }: Call,
    name: string | undefined,
    group?: string,
  ): Promise<TeamRun> {
    const team = await lookup.teamOf(caller, name, group);
    checkLead(directory.agentOf(caller), team.name, what);
    const current = lookup.runOf(team);
    if (!hasEnded(current.run)) return current;
    throw new GenieError(
      'invalid_state',
      `The team "${team.name}" is done. Reopen it with 'genie team revise ${team.name} "<text>"'.`,
    );
  }

  function retryBy(actor: Agent | undefined, { run }: TeamRun): Fact[] {
    if (actor && run.retries >= MAX_RETRIES) checkPerson(actor, `try again more than ${MAX_RETRIES} times`);
    return actor ? [{ type: 'agent-retried' }] : [];
  }

  return {
    ...pullRequestHandlers(deps),

    'runs/status': async ({ team }, { caller }) =>
      engine.lastingStatusOf(await lookup.teamToShow(caller, team)),

    async 'runs/details'({ team }, { caller }) {
      const current = engine.runOf(await lookup.teamOf(caller, team));
      return { ...detailsOf(current?.run), wishFile: current?.wish?.file ?? null };
    },

    'runs/timeline': async ({ team }, { caller }) =>
      timelineOf(deps.store, await lookup.teamOf(caller, team)),

    async 'runs/wait'({ team: name, digest: known }, { caller, signal }) {
      const team = await lookup.teamToShow(caller, name);
      const digestNow = (): string =>
        createHash('sha256')
          .update(JSON.stringify(engine.statusOf(team)))
          .digest('base64');
      if (digestNow() === known)
        await bus.first((event) => event.workspace === team.workspace && digestNow() !== known, signal);
      const digest = digestNow();
      return { status: await engine.lastingStatusOf(team), digest };
    },

    async 'runs/work'({ group, team }, call) {
      const current = await steered('dispatch a group', call, team, group);
      await engine.apply(current, () => {
        const task = lookup.taskOf(current, group);
        const { maxParallel } = settings.forWorkspace(current.team.workspace).settings.wishes;
        if (task.state !== 'ready') throw notNow(task, 'only a group that is ready can be dispatched');
        if (workOf(current.run).filter(isUnderWay).length >= maxParallel) {
          throw new GenieError(
            'limit_exceeded',
            `${maxParallel} groups are under way already. Wait for one, or raise wishes.maxParallel.`,
          );
        }
        return [{ type: 'dispatched', task: task.id }];
      });
      return engine.statusOf(current.team);
    },

    async 'runs/reset'({ group, team }, call) {
      const current = await steered('reset a group', call, team, group);
      const before = lookup.taskOf(current, group).rescue;
      await engine.apply(current, () => [
        ...retryBy(directory.agentOf(call.caller), current),
        { type: 'reset', task: putAside(current, lookup.taskOf(current, group), 'reset').id },
      ]);
      const isReleased = (): boolean => lookup.taskOf(current, group).leftOver === null;
      if (!isReleased()) await bus.first(isReleased, call.signal);
      const { rescue } = lookup.taskOf(current, group);
      return { status: engine.statusOf(current.team), rescue: rescue === before ? null : rescue };
    },

    async 'runs/continue'(
      { team: name, reloadWish, skip = [], allowFiles = [], open = [], message, ...allowances },
      call,
    ) {
      const halted = engine.runOf(await lookup.teamOf(call.caller, name));
      if (halted?.run.rounds?.halt) {
        checkPerson(directory.agentOf(call.caller), 'allow further rounds for the pull request');
        if (reloadWish || message !== undefined || skip.length + allowFiles.length + open.length > 0)
          throw new GenieError(
            'usage',
            `The team "${halted.team.name}" waits only for leave to go on. Give no option.`,
          );
        await engine.apply(halted, [{ type: 'rounds-granted' }]);
        await deps.keeper.lookAgain(halted.team);
        return engine.statusOf(halted.team);
      }
      const current = await steered('continue the work', call, name);
      if (reloadWish) await followMovedWishes(deps, current.team.workspace);
      const { team, wish } = current;
      const actor = directory.agentOf(call.caller);
      if (reloadWish) checkPerson(actor, 'reload the wish');
      if (skip.length > 0) checkPerson(actor, 'skip a group');
      if (open.length > 0 || current.run.refused) checkPerson(actor, 'decide on what the sandbox refused');
      const allowing = letThrough(actor, allowFiles);
      if (message !== undefined && !current.run.needsMessage)
        throw new GenieError(
          'usage',
          `The team "${team.name}" waits for no commit message. Leave out --message.`,
        );
      const wording: Fact[] =
        message === undefined
          ? []
          : [{ type: 'message-given', message: await draftFrom(deps.teams, team, message, actor) }];
      const reread =
        reloadWish && wish
          ? await acceptWish(deps.teams.checkoutsOf(team), team.workspace, wish.file, allowances)
          : undefined;
      if (reread) {
        const run = reloaded(current.run, reread);
        await checkCast(deps, { ...current, run, env: deps.teams.environmentOf(team) }, team);
      }
      // Wait until old worktrees are released, since a reload may give a group's number and
      // worktree name to other work.
      const isTidy = (): boolean => current.run.tasks.every(({ leftOver }) => leftOver === null);
      if (reread && !isTidy()) await bus.first(isTidy, call.signal);
      const facts = (): Fact[] => {
        const { run } = current;
        if (actor && run.findings) checkPerson(actor, 'go past wishes.maxFixLoops');
        const validating = run.tasks.find(({ state }) => state === 'validating');
        if (reread && validating && run.blocker === null)
          throw notNow(validating, 'wait until that has ended');
        if (open.length > 0)
          deps.sandboxes.open(team.workspace, deps.teams.environmentOf(team), openingsFor(run, open));
        const lost = run.tasks.filter((task) => !registry.get(agentIdOf(current, task))).map(({ id }) => id);
        return [
          ...retryBy(actor, current),
          ...wording,
          ...skip.map((group): Fact => ({
            type: 'skipped',
            task: putAside(current, lookup.taskOf(current, group), 'skipped').id,
          })),
          ...allowing,
          ...(reread ? [{ type: 'reloaded', ...reread } as const] : []),
          // Skipping a group, letting a file through or opening the sandbox is no reason to restart the other blocked groups.
          skip.length + allowFiles.length + open.length > 0 && !reread
            ? { type: 'unblocked' }
            : { type: 'continued', lost },
        ];
      };
      const before = current.run;
      await engine.apply(current, facts, reread && { wish: reread.frozen });
      const warnings = needlessAllowances(before, allowFiles);
      if (!reread) return { ...engine.statusOf(team), ...(warnings.length > 0 && { warnings }) };
      const untrusted = untrustedCommands(settings.trust(team.workspace), reread.groups, team, call.caller);
      return {
        ...engine.statusOf(team),
        warnings: [...warnings, ...reread.warnings, ...reopenedGroups(before, current.run), ...untrusted],
      };
    },

    async 'runs/clean'({ dryRun = false, force = false, unsaved = false }, { caller }) {
      checkPerson(directory.agentOf(caller), 'clean up');
      return cleanWithTrash(deps, await directory.workspaceOf(caller), { dryRun, force, unsaved });
    },
  };
}

function putAside({ run }: TeamRun, task: Task, how: 'reset' | 'skipped'): Task {
  if (isFinished(task)) throw notNow(task, `it can't be ${how}`);
  if (task.state === 'validating' && run.blocker === null) throw notNow(task, 'wait until that has ended');
  return task;
}
