import { In } from 'typeorm';
import type { Caller } from '../../../protocol/methods/define';
import type { GeniePaths } from '../../../protocol/paths';
import { DEFAULT_SINCE, type ReportedTeam } from '../../../protocol/report';
import type { TeamView } from '../../../protocol/teams';
import { readUserSettings } from '../../config/settings/reader';
import { needsIn, type HostState } from '../../domain/needs';
import { Team } from '../../entities/team';
import type { Spending } from '../../history/usage/spending';
import type { Directory } from '../../state/agents/directory';
import { ownState, type HostStateSources } from '../../state/host-state';
import { teamView } from '../../state/teams/view';
import { parseSince } from '../../support/since';
import type { HandlersOf } from '../../system/rpc/handlers';
import type { Store } from '../../system/store/store';
import { concernsOf } from '../../work/wishes/concerns';
import { creditsOf } from '../../work/wishes/credits';
import { oldestFirst } from '../hosts/listings';
import { RemoteRows } from '../hosts/remote-rows';
import { Roster, type Member } from '../hosts/roster';
import { teamTimesSince } from './changes';
import { Costs, sumOf } from './costs';
import { narrowed, stateOfOther } from './hosts';

export interface ReportDependencies extends HostStateSources {
  paths: GeniePaths;
  host: string;
  store: Store;
  directory: Directory;
  spending: Spending;
  /** Undefined on the embedded database. */
  fleetConnection: object | undefined;
}

interface Survey {
  states: HostState[];
  others: Member[];
  /** Set if only this workspace is looked at. */
  workspace: string | undefined;
}

export function reportHandlers(deps: ReportDependencies): HandlersOf<'report'> {
  const { paths, host, store, directory, spending } = deps;
  const { db } = store;
  const roster = new Roster(db, host);
  const rows = new RemoteRows(store, roster);

  /** An agent has no business with the requests and the mail of other projects. */
  async function survey(caller: Caller): Promise<Survey> {
    const workspace = directory.agentOf(caller)?.workspace;
    if (workspace !== undefined)
      return { states: [narrowed(ownState(deps), workspace)], others: [], workspace };
    if (deps.fleetConnection) await roster.refresh();
    const others = roster.others();
    const states = await Promise.all(others.map((member) => stateOfOther(rows, member)));
    return { states: [ownState(deps), ...states], others, workspace };
  }

  return {
    async 'report/everywhere'(_params, { caller }) {
      const { states } = await survey(caller);
      const approvals = states.flatMap(({ approvals: pending, agents }) =>
        pending.map(({ workspace, approval }) => {
          const team = agents.find(({ id }) => id === approval.agent_id)?.team ?? null;
          return { ...approval, workspace, team };
        }),
      );
      const mail = states.flatMap((state) =>
        state.mail.map(({ workspace, message }) => ({ ...message, workspace })),
      );
      return {
        approvals: oldestFirst(approvals, (row) => row.created_at),
        mail: oldestFirst(mail, (row) => row.createdAt),
        agents: states.flatMap(({ agents }) => agents).length,
        teams: states.flatMap(({ teams }) => teams).length,
      };
    },

    async 'report/get'({ since: given = DEFAULT_SINCE }, { caller }) {
      const now = new Date();
      const since = parseSince(given, now);
      const prices = readUserSettings(paths).settings;
      const warnings = await spending.catchUp();
      const { states, others, workspace } = await survey(caller);
      const hosts = states.map((state) => state.host);
      const ever = await db.manager.find(Team, {
        where: { host: In(hosts), ready: true, ...(workspace !== undefined && { workspace }) },
        order: { createdAt: 'ASC' },
      });
      const oldest = ever.find(({ phase }) => phase !== 'disbanded')?.createdAt ?? since;
      const times = await teamTimesSince(db, oldest < since ? oldest : since);
      const costs = await Costs.read(
        { db, ledger: spending.ledger, prices },
        { hosts, workspace },
        ever,
        since,
      );

      const createdAt = new Map(ever.map((team) => [team.id, team.createdAt]));
      const timeOf = (
        { id, phase }: Pick<TeamView, 'id' | 'phase'>,
        which: 'changedAt' | 'stirredAt',
      ): Date => {
        const known = times.get(id);
        if (!known) return createdAt.get(id) ?? now;
        return known.phase === phase ? known[which] : now;
      };
      const needsYou = states.flatMap((state) =>
        needsIn(state, (team, kind) => {
          // A group becomes ready or blocked without a change of its team's phase.
          const isOfPhase = kind === 'pull-request' || team.phase === 'blocked';
          return timeOf(team, isOfPhase ? 'changedAt' : 'stirredAt').toISOString();
        }),
      );

      const needing = new Set(needsYou.filter(({ kind }) => kind !== 'mail').map(({ teamId }) => teamId));
      const active = costs.activeTeams();
      const listed = ever.filter((team) => {
        const hasEnded = team.phase === 'done' || team.phase === 'disbanded' || team.mergedInto !== null;
        return !hasEnded || needing.has(team.id) || active.has(team.id) || timeOf(team, 'changedAt') >= since;
      });
      const costOf = await costs.ofTeams(listed.map(({ id }) => id));
      const remoteOn = (name: string): Pick<HostState, 'remote'> =>
        name === host ? {} : { remote: roster.presenceOf(name) };
      const living = new Map(
        states.flatMap(({ teams }) => teams.map((each) => [each.team.id, each] as const)),
      );
      const teams: ReportedTeam[] = [];
      for (const row of listed) {
        const { team = teamView(row, []), status } = living.get(row.id) ?? {};
        const { id, name, phase, pullRequest } = team;
        const isMerged = pullRequest?.state === 'merged' || team.mergedInto !== undefined;
        // A disbanded team's status has lost its run, whose rows remain.
        const run = status ? undefined : (await rows.runOf(row))?.run;
        teams.push({
          name,
          workspace: row.workspace,
          phase,
          concerns: status?.concerns ?? concernsOf(run, row),
          credits: status?.credits ?? creditsOf(run),
          pullRequest,
          ...costOf(id),
          id,
          host: row.host,
          ...remoteOn(row.host),
          outcome: isMerged ? 'merged' : phase === 'review' ? 'in review' : phase,
          detail: status?.cause ?? status?.activity ?? team.reason,
          needsYou: needing.has(id),
          changedAt: timeOf(team, 'changedAt').toISOString(),
        });
      }

      const views = new Map(states.flatMap(({ agents }) => agents.map((view) => [view.id, view] as const)));
      const alone = costs.ofLoneAgents();
      const { costUsd, ...basis } = sumOf([...teams, ...alone]);
      return {
        needsYou: oldestFirst(needsYou, (need) => need.since),
        teams: teams.sort(byInterest),
        costUsd,
        agents: alone.map(({ agent: { id, name, status, ...place }, costUsd: spent, usageIsLowerBound }) => ({
          id,
          name,
          workspace: place.workspace,
          host: place.host,
          ...remoteOn(place.host),
          state: views.get(id)?.activity ?? status,
          costUsd: spent,
          ...(usageIsLowerBound && { usageIsLowerBound }),
        })),
        periodCostUsd: costs.inPeriod.costUsd,
        ...basis,
        since: since.toISOString(),
        unreachable: others
          .filter(({ isOnline }) => !isOnline)
          .map(({ name, seenAt }) => ({ host: name, lastSeen: seenAt.toISOString() })),
        warnings,
      };
    },
  };
}

function byInterest(one: ReportedTeam, other: ReportedTeam): number {
  const rankOf = ({ needsYou, concerns }: ReportedTeam): number =>
    needsYou ? 0 : concerns.length > 0 ? 1 : 2;
  return rankOf(one) - rankOf(other) || other.changedAt.localeCompare(one.changedAt);
}
