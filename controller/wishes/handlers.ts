import { createHash } from 'node:crypto';
import { GenieError } from '../../protocol/errors';
import type { Directory } from '../agents/directory';
import { checkLead, checkPerson, type Rights } from '../agents/rights';
import type { Agent } from '../entities/agent';
import type { Team } from '../entities/team';
import { commitAll } from '../git/commit';
import { checkBody } from '../messages/envelope';
import type { Call, HandlersOf } from '../rpc/handlers';
import type { Store } from '../store/store';
import { checkCreated } from '../teams/members';
import { timelineOf } from '../teams/timeline';
import { clean, type CleanDependencies } from './clean';
import { agentIdOf, gitOf, tipOf, type StepDependencies, type TeamRun } from './context';
import type { Engine } from './engine';
import type { Fact } from './facts';
import { failedChecks, GitHub } from './github';
import { acceptWish } from './intake';
import type { RunLookup } from './lookup';
import { openPullRequest } from './pull-request';
import { isFinished, isUnderWay, nameOf, newRun, workOf, type Task } from './run';
import { detailsOf } from './status';

/** How often a lead may continue or reset, before it is a person's turn. */
const MAX_RETRIES = 3;

export type RunHandlerDependencies = StepDependencies &
  CleanDependencies & {
    directory: Directory;
    rights: Rights;
    engine: Engine;
    lookup: RunLookup;
    store: Store;
  };

export function runHandlers(deps: RunHandlerDependencies): HandlersOf<'runs'> {
  const { teams, registry, directory, rights, settings, bus, engine, lookup } = deps;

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
    if (current.run.outcome === null) return current;
    throw new GenieError(
      'invalid_state',
      `The team "${team.name}" is done. Reopen it with 'genie team revise ${team.name} "<text>"'.`,
    );
  }

  function retryBy(actor: Agent | undefined, { run }: TeamRun): Fact[] {
    if (actor && run.retries >= MAX_RETRIES) checkPerson(actor, `try again more than ${MAX_RETRIES} times`);
    return actor ? [{ type: 'agent-retried' }] : [];
  }

  /** Only a person, or an approval, lets an agent push or start further agents. */
  async function consentTo(action: string, { caller, signal }: Call, requestId?: string): Promise<void> {
    const agent = directory.agentOf(caller);
    if (agent) await rights.consent({ agent, requestId, signal }, action);
  }

  async function publishNow(team: Team): Promise<void> {
    const git = await gitOf(teams, team);
    const current = engine.runOf(team);
    // Without a wish, the members work right in the team's worktree.
    if (!current?.wish) await commitAll(git.at(team.worktree), `Work of ${team.name}`);
    const tip = await tipOf(git, team);
    if (tip === team.baseCommit)
      throw new GenieError(
        'invalid_state',
        `${team.branch} has no commits of its own yet, so there is nothing to propose.`,
      );
    const byHand = await openPullRequest(deps, team, current, tip);
    if (byHand !== null) throw new GenieError('unsupported', byHand);
  }

  async function ciFindings(team: Team): Promise<string> {
    const pull = await GitHub.for(team, teams.environmentOf(team))?.view(true);
    if (!pull)
      throw new GenieError(
        'not_found',
        `The team "${team.name}" has no pull request that gh can see. Open it with 'genie team pr ${team.name}'.`,
      );
    const failed = failedChecks(pull);
    if (failed.length === 0)
      throw new GenieError(
        'invalid_state',
        `No check of ${pull.url} has failed, so there is nothing to revise.`,
      );
    return `These checks of the pull request ${pull.url} failed:\n${failed.join('\n')}`;
  }

  return {
    'runs/status': async ({ team }, { caller }) => engine.statusOf(await lookup.teamOf(caller, team)),

    async 'runs/details'({ team }, { caller }) {
      const current = engine.runOf(await lookup.teamOf(caller, team));
      return { ...detailsOf(current?.run), wishFile: current?.wish?.file ?? null };
    },

    'runs/timeline': async ({ team }, { caller }) =>
      timelineOf(deps.store, await lookup.teamOf(caller, team)),

    async 'runs/wait'({ team: name, digest: known }, { caller, signal }) {
      const team = await lookup.teamOf(caller, name);
      const digestNow = (): string =>
        createHash('sha256')
          .update(JSON.stringify(engine.statusOf(team)))
          .digest('base64');
      if (digestNow() === known)
        await bus.first((event) => event.workspace === team.workspace && digestNow() !== known, signal);
      return { status: engine.statusOf(team), digest: digestNow() };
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

    async 'runs/continue'({ team: name, reloadWish, allowOutside = false, skip = [] }, call) {
      const current = await steered('continue the work', call, name);
      const { team, wish } = current;
      const actor = directory.agentOf(call.caller);
      if (reloadWish) checkPerson(actor, 'reload the wish');
      if (skip.length > 0) checkPerson(actor, 'skip a group');
      const reread =
        reloadWish && wish
          ? await acceptWish(team.workspace, team.workspace, wish.file, allowOutside)
          : undefined;
      const facts = (): Fact[] => {
        const { run } = current;
        if (actor && run.findings) checkPerson(actor, 'go past wishes.maxFixLoops');
        const validating = run.tasks.find(({ state }) => state === 'validating');
        if (reread && validating && run.blocker === null)
          throw notNow(validating, 'wait until that has ended');
        const lost = run.tasks.filter((task) => !registry.get(agentIdOf(current, task))).map(({ id }) => id);
        return [
          ...retryBy(actor, current),
          ...skip.map((group): Fact => ({
            type: 'skipped',
            task: putAside(current, lookup.taskOf(current, group), 'skipped').id,
          })),
          ...(reread
            ? [{ type: 'reloaded', groups: reread.groups, reviewers: reread.reviewers } as const]
            : []),
          { type: 'continued', lost },
        ];
      };
      await engine.apply(current, facts, reread && { wish: reread.frozen });
      return engine.statusOf(team);
    },

    async 'runs/pr'({ team: name, summary }, call) {
      const team = await lookup.teamOf(call.caller, name);
      const actor = directory.agentOf(call.caller);
      checkCreated(team);
      const current = engine.runOf(team);
      if (current?.run.isApproved && current.run.outcome === null) {
        checkLead(actor, team.name, 'open the pull request');
        await engine.apply(current, [
          { type: 'pr-wanted', text: summary ?? null },
          ...(actor ? [] : [{ type: 'continued', lost: [] } as Fact]),
        ]);
        const isOver = (): boolean =>
          !current.run.isApproved || current.run.outcome !== null || current.run.blocker !== null;
        if (!isOver()) await bus.first(isOver, call.signal);
      } else {
        if (current?.wish) checkPerson(actor, 'open the pull request before the review says SHIP');
        await consentTo(`Push ${team.branch} and open a pull request`, call);
        await publishNow(team);
      }
      return engine.statusOf(team);
    },

    async 'runs/revise'({ requestId, team: name, text, ci }, call) {
      const team = await lookup.teamOf(call.caller, name);
      if (text === undefined && !ci)
        throw new GenieError('usage', 'Say what to change, or give --ci for the failed checks.');
      if (text !== undefined) checkBody(text);
      checkCreated(team);
      const findings = [text, ci && (await ciFindings(team))].filter(Boolean).join('\n\n');
      await consentTo(`Revise the team ${team.name}: ${findings}`, call, requestId);
      if (!engine.runOf(team)) {
        await commitAll((await gitOf(teams, team)).at(team.worktree), `Work of ${team.name}`);
        const run = { ...newRun([], 'auto', ['reviewer']), outcome: '', isClosed: true };
        await engine.prepare({ id: team.id, teamId: team.id, wish: null, provider: null, run });
        await engine.attach(team.id, team);
      }
      await engine.apply(lookup.runOf(team), [{ type: 'revised', findings, request: requestId ?? null }]);
      return engine.statusOf(team);
    },

    async 'runs/clean'({ dryRun = false }, { caller }) {
      checkPerson(directory.agentOf(caller), 'clean up');
      return clean(deps, await directory.workspaceOf(caller), dryRun);
    },
  };
}

function putAside({ run }: TeamRun, task: Task, how: 'reset' | 'skipped'): Task {
  if (isFinished(task)) throw notNow(task, `it can't be ${how}`);
  if (task.state === 'validating' && run.blocker === null) throw notNow(task, 'wait until that has ended');
  return task;
}

export function notNow(task: Task, consequence: string): GenieError {
  const name = nameOf(task);
  return new GenieError(
    'invalid_state',
    `${name.charAt(0).toUpperCase()}${name.slice(1)} is ${task.state}: ${consequence}. 'genie status' shows every group.`,
  );
}
