import { randomUUID } from 'node:crypto';
import { GenieError } from '../../../protocol/errors';
import type { Directory } from '../../state/agents/directory';
import type { Rights } from '../../agents/approvals/rights';
import type { Handlers } from '../../system/rpc/handlers';
import type { Roles } from '../../config/roles/roles';
import type { SettingsReader } from '../../config/settings/reader';
import type { Launcher } from '../../agents/launch/launcher';
import { choicesIn } from '../../agents/launch/options';
import type { Spawner } from '../../agents/launch/spawner';
import type { Sandboxes } from '../../state/sandboxes/sandboxes';
import type { Teams } from '../../state/teams/teams';
import { leadBrief } from './briefs';
import { castList, checkCast } from './cast';
import type { WishEngine } from './engine';
import { acceptWish, untrustedCommands } from './intake';
import { hasEnded, newRun, suiteOf, withNotice, type Run } from '../../domain/run';

const UNTRUSTED =
  "Without trust, the wish's agents may stop at their provider's folder-trust dialog. 'genie trust' gets them past it.";

const WITHOUT_SANDBOX =
  "Or run it without a sandbox (--no-sandbox): the checks then run the agents' code with your rights.";

/** `teams/create` with a wish: the wish is checked and frozen first, and runs once the team exists. */
export function creatingWithWish(
  deps: {
    teams: Teams;
    directory: Directory;
    rights: Rights;
    settings: SettingsReader;
    roles: Roles;
    engine: WishEngine;
    sandboxes: Sandboxes;
    spawner: Spawner;
    launcher: Launcher;
  },
  create: Handlers['teams/create'],
): Handlers['teams/create'] {
  const { teams, directory, rights, settings, engine, sandboxes, spawner } = deps;
  return async (params, call) => {
    const { reviewerProvider, reviewerModel } = params;
    if (reviewerModel !== undefined && reviewerProvider === undefined)
      throw new GenieError('usage', '--reviewer-model needs --reviewer-provider.');
    if (params.wish === undefined) {
      if (reviewerProvider !== undefined) throw new GenieError('usage', '--reviewer-provider needs --wish.');
      if (params.dispatch !== undefined) throw new GenieError('usage', '--dispatch needs --wish.');
      if (params.sandbox) await sandboxes.check(await spawner.environmentFor(call.caller, params.env));
      return create(params, call);
    }
    const { caller, signal } = call;
    const { requestId: id = randomUUID(), repo, provider = null } = params;
    const workspace = await directory.workspaceOf(caller, repo);
    const isRepeat = teams.find(params.name)?.requestId === id;
    const sandbox = params.sandbox ?? settings.forWorkspace(workspace).settings.sandbox.enabled;
    const warnings: string[] = [];
    if (!isRepeat) {
      const { frozen, groups, reviewers, omissions, ...read } = await acceptWish(
        await directory.checkoutsOf(caller, repo),
        caller.cwd,
        params.wish,
        params,
      );
      // With no lead, nothing starts until a person dispatches it.
      const dispatch = params.spawn ? (params.dispatch ?? 'auto') : 'lead';
      const run: Run = { ...newRun(groups, dispatch, reviewers), phase: { name: 'probing' }, omissions };
      if (reviewerProvider)
        run.reviewer = { provider: reviewerProvider, ...choicesIn({ model: reviewerModel }) };
      const env = await spawner.environmentFor(caller, params.env);
      const production = { team: { workspace }, provider, run, env };
      await checkCast(deps, production, { isSandboxed: sandbox });
      if (sandbox) await sandboxes.check(env, WITHOUT_SANDBOX);
      // The editor already shows the wish's warnings in its Problems view.
      if (caller.kind !== 'editor') warnings.push(...read.warnings);
      const agent = directory.agentOf(caller);
      const scripts = groups.flatMap(({ checks }) => checks).join('\n');
      const without = omissions.map(({ text }) => `\n${text}`).join('');
      if (agent)
        await rights.consent(
          { agent, requestId: id, signal },
          `Start the wish "${frozen.slug}"${sandbox ? '' : ' WITHOUT A SANDBOX'}, which runs:\n${scripts}${without && `\n\nIt leaves out:${without}`}\n\nIts agents:\n${castList(deps, production).join('\n')}`,
        );
      await engine.prepare({
        id,
        teamId: null,
        wish: frozen,
        provider,
        run: withNotice(run, null, leadBrief(run, frozen)),
      });
    }

    try {
      const created = await create({ ...params, sandbox, requestId: id }, call);
      const team = teams.get(params.name);
      await engine.attach(id, team);
      const trust = settings.trust(workspace);
      const current = engine.runOf(team);
      const groups = (current?.run.tasks ?? []).map((task) => ({
        id: task.id,
        checks: suiteOf(task),
      }));
      warnings.push(...untrustedCommands(trust, groups, team, caller));
      if (trust.state !== 'trusted') warnings.push(UNTRUSTED);
      const cast = current && castList(deps, { ...current, env: teams.environmentOf(team) });
      return { ...created, team: teams.viewOf(team), cast, warnings: [...warnings, ...created.warnings] };
    } catch (error) {
      if (teams.find(params.name)?.requestId !== id) await engine.discard(id);
      throw error;
    }
  };
}

/**
 * Wraps `teams/done`. When a person calls it, the run ends first, so that it does not replace
 * the agents that are stopped.
 */
export function endingWish(
  { engine, teams, directory }: { engine: WishEngine; teams: Teams; directory: Directory },
  done: Handlers['teams/done'],
): Handlers['teams/done'] {
  return async (params, call) => {
    const { caller } = call;
    const name = params.team ?? directory.teamAround(caller);
    const team = caller.session === undefined && name !== undefined ? teams.get(name) : undefined;
    const current = team && engine.runOf(team);
    // One that has a pull request is stopped too, so that no round begins for it.
    if (current && (!hasEnded(current.run) || current.team.pr !== null))
      await engine.apply(current, [{ type: 'ended', ending: { name: 'stopped' } }]);
    return done(params, call);
  };
}
