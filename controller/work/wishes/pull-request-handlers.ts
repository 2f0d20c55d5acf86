import { GenieError } from '../../../protocol/errors';
import type { Directory } from '../../state/agents/directory';
import type { AgentLogs } from '../../state/agents/agent-logs';
import type { AgentRegistry } from '../../state/agents/registry';
import { checkLead, checkPerson, type Rights } from '../../agents/approvals/rights';
import type { Team } from '../../entities/team';
import type { Draft } from '../../domain/commits/draft';
import type { Wording } from '../../domain/proposal/wording';
import { checkBody } from '../../state/messages/envelope';
import type { Call, Handlers } from '../../system/rpc/handlers';
import type { EventBus } from '../../support/event-bus';
import type { Follower } from '../following/follower';
import { aboutLeftOut, gatherWork } from './gathering';
import { checkCreated } from '../teams/members';
import type { Teams } from '../../state/teams/teams';
import { letThrough, repositoryPaths } from './allowed-files';
import { draftFrom } from './commit-messages';
import { concernsOf } from './concerns';
import { gitOf, tipOf } from './context';
import type { WishEngine } from './engine';
import type { Fact } from './facts';
import { askForMessage, offerAllowing } from './leftover-commit';
import type { RunLookup } from './lookup';
import type { PushContext } from './pre-push';
import { wordingFrom } from './proposal';
import { checkWorthWork, openPullRequest } from './pull-request';
import { failedChecksFor } from './rounds/requested';
import { takeIn } from './rounds/take-in';
import { hasEnded, newRun, type Run } from '../../domain/run';

export interface PullRequestDependencies extends Omit<PushContext, 'signal'> {
  teams: Teams;
  registry: AgentRegistry;
  logs: AgentLogs;
  directory: Directory;
  rights: Rights;
  bus: EventBus;
  engine: WishEngine;
  lookup: RunLookup;
  follower: Follower;
}

/** What the caller has said of the uncommitted work, and of the pull request. */
interface Told {
  given?: Draft;
  summary?: string;
  wording?: Wording;
  newFiles?: boolean;
}

/** `team pr` and `team revise`, which serve a team without a wish too. */
export function pullRequestHandlers(
  deps: PullRequestDependencies,
): Pick<Handlers, 'runs/pr' | 'runs/revise'> {
  const { teams, directory, rights, bus, engine, lookup } = deps;

  /** If an agent is the caller, waits for an approval before it may push or start further agents. */
  async function consentTo(action: string, { caller, signal }: Call, requestId?: string): Promise<void> {
    const agent = directory.agentOf(caller);
    if (agent) await rights.consent({ agent, requestId, signal }, action);
  }

  /** Returns warnings about the new files that it has left out. */
  async function publishNow(
    team: Team,
    allowed: string[],
    told: Told,
    signal: AbortSignal,
  ): Promise<string[]> {
    const git = await gitOf(teams, team);
    const current = engine.runOf(team);
    const warnings = current?.wish
      ? []
      : aboutLeftOut(await gatherWork(deps, team, { ...told, allowed }), `genie team pr ${team.name}`);
    const tip = await tipOf(git, team);
    const lacking = [
      ...warnings,
      ...concernsOf(undefined, { stranded: team.stranded }).map(({ text }) => text),
    ];
    if (tip === team.baseCommit)
      throw new GenieError(
        'invalid_state',
        [`${team.branch} has no commits of its own yet, so there is nothing to propose.`, ...lacking].join(
          '\n',
        ),
      );
    const byHand = await openPullRequest({ ...deps, signal }, team, current, tip, allowed, told.wording);
    if (byHand !== null) throw new GenieError('unsupported', [byHand, ...lacking].join('\n'));
    return warnings;
  }

  return {
    async 'runs/pr'({ team: name, title, summary, draft, message, newFiles, allowFiles = [] }, call) {
      const team = await lookup.teamOf(call.caller, name);
      const actor = directory.agentOf(call.caller);
      checkCreated(team);
      const allowing = letThrough(actor, allowFiles);
      const wording = await wordingFrom(teams, team, { title, summary, draft }, actor);
      const current = engine.runOf(team);
      if (message !== undefined && current?.wish)
        throw new GenieError(
          'usage',
          "--message is for a team without a wish. A wish's work is committed at 'genie done'.",
        );
      if (newFiles) checkPerson(actor, 'commit the new files that were left out');
      let warnings: string[] = [];
      const given = message === undefined ? undefined : await draftFrom(teams, team, message, actor);
      if (current) await engine.apply(current, allowing);
      if (current?.run.isApproved && !hasEnded(current.run)) {
        checkLead(actor, team.name, 'open the pull request');
        await engine.apply(current, [
          { type: 'pr-wanted', ...wording },
          ...(actor ? [] : [{ type: 'continued', lost: [] } as Fact]),
        ]);
        const isOver = (): boolean =>
          !current.run.isApproved || hasEnded(current.run) || current.run.blocker !== null;
        if (!isOver()) await bus.first(isOver, call.signal);
        // The status would show the open pull request, as if all had gone well.
        if (team.pr !== null && current.run.blocker !== null && current.run.held.length === 0)
          throw new GenieError('invalid_state', `The team is blocked. ${current.run.blocker}`);
      } else {
        if (current?.wish) checkPerson(actor, 'open the pull request before the review says SHIP');
        await consentTo(`Push ${team.branch} and open a pull request`, call);
        const remedy = `Give a message with: genie team pr ${team.name} --message "<message>"`;
        warnings = await publishNow(
          team,
          current?.run.allowedFiles ?? repositoryPaths(allowFiles),
          { given, summary: summary ?? title, wording, newFiles },
          call.signal,
        )
          .catch(askForMessage(teams, team, actor, { remedy }))
          .catch(offerAllowing(`genie team pr ${team.name}`));
      }
      return { ...engine.statusOf(team), warnings };
    },

    async 'runs/revise'({ requestId, team: name, text, ci }, call) {
      const team = await lookup.teamOf(call.caller, name);
      if (text === undefined && !ci)
        throw new GenieError('usage', 'Say what to change, or give --ci for the failed checks.');
      if (text !== undefined) checkBody(text);
      checkCreated(team);
      await checkWorthWork(teams, team);
      const failed = ci && (await failedChecksFor(deps, team, () => engine.runOf(team)?.run));
      const findings = [text, failed].filter(Boolean).join('\n\n');
      if (findings === '') return engine.statusOf(team);
      await consentTo(`Revise the team ${team.name}: ${findings}`, call, requestId);
      let warnings: string[] = [];
      if (!engine.runOf(team)) {
        const remedy = `Commit the work in ${team.worktree} yourself, then try again.`;
        const leftovers = await gatherWork(deps, team, { allowed: [] })
          .catch(askForMessage(teams, team, directory.agentOf(call.caller), { remedy }))
          .catch(offerAllowing(`genie team pr ${team.name}`));
        warnings = aboutLeftOut(leftovers, `genie team pr ${team.name}`);
        const run: Run = { ...newRun([], 'auto', ['reviewer']), phase: { name: 'stopped' }, isClosed: true };
        await engine.prepare({ id: team.id, teamId: team.id, wish: null, provider: null, run });
        await engine.attach(team.id, team);
      }
      // The agent is to start from what the pull request has. If that fails, the final check tries again.
      if (hasEnded(lookup.runOf(team).run)) await takeIn(teams, team).catch(() => undefined);
      await engine.apply(lookup.runOf(team), [{ type: 'revised', findings, request: requestId ?? null }]);
      if (team.prNeed !== null) await teams.update(team, { prNeed: null });
      return { ...engine.statusOf(team), warnings };
    },
  };
}
