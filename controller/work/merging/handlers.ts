import { causeOfError, GenieError } from '../../../protocol/errors';
import type { ParsedParams } from '../../../protocol/methods';
import type { Leftovers, TeamMerged } from '../../../protocol/methods/merging';
import type { TeamChanges } from '../../../protocol/runs';
import { checkPerson, type Rights } from '../../agents/approvals/rights';
import type { Team } from '../../entities/team';
import type { Directory } from '../../state/agents/directory';
import type { Mailbox } from '../../state/messages/mailbox';
import { checkLiving } from '../../state/teams/teams';
import { isFolder } from '../../support/files';
import { changesIn, commitOf } from '../../system/git/changes';
import { mergeHeadsOf } from '../../system/git/commit';
import { hasCommitHooks } from '../../system/git/hook-files';
import type { Call, Handlers, HandlersOf } from '../../system/rpc/handlers';
import type { Follower } from '../following/follower';
import { checkCreated } from '../teams/members';
import { repositoryPaths } from '../wishes/allowed-files';
import { draftFrom } from '../wishes/commit-messages';
import type { WishEngine } from '../wishes/engine';
import { askForMessage, offerAllowing } from '../wishes/leftover-commit';
import type { RunLookup } from '../wishes/lookup';
import { MergeConflict } from './candidate';
import { stageConflict, tellOfConflict, type HandOverDependencies } from './hand-over';
import { aboutWhatStays, type Gathering } from '../wishes/gathering';
import type { Merger } from './merger';
import { checkAtRest, checkFinished } from './obstacles';
import { changesOf, noteStanding } from './standing';

const UNCOMMITTED = 'Its work is not committed.';
const NOTHING: Leftovers = { committed: [], leftOut: [] };

type Wrapped = Pick<Handlers, 'teams/done' | 'teams/disband' | 'teams/list' | 'runs/status' | 'report/get'>;

export interface MergingDependencies extends Omit<HandOverDependencies, 'handlers'> {
  merger: Merger;
  directory: Directory;
  rights: Rights;
  mailbox: Pick<Mailbox, 'openFor'>;
  engine: Pick<WishEngine, 'runOf'>;
  lookup: Pick<RunLookup, 'teamToShow'>;
  follower: Pick<Follower, 'refresh'>;
}

/** `team merge`, and what it adds to the `plain` methods that end a team or show one. */
export function mergingHandlers(
  services: MergingDependencies,
  plain: Wrapped & HandOverDependencies['handlers'],
): Wrapped & HandlersOf<'merging'> {
  const deps = { ...services, handlers: plain };
  const { teams, merger, directory, rights, crew, mailbox, engine, lookup, follower } = deps;

  async function merge(team: Team, params: ParsedParams<'merging/merge'>, call: Call): Promise<TeamMerged> {
    const { squash: isSquash = false, check, message, allowFiles = [], newFiles, handOver } = params;
    const run = engine.runOf(team)?.run;
    checkLiving(team);
    checkFinished(team, run);
    checkAtRest(team, [...new Set([...crew.of(team), ...crew.in(team.worktree)])], mailbox);
    const request = {
      isSquash,
      check,
      newFiles,
      allowed: [...(run?.allowedFiles ?? []), ...repositoryPaths(allowFiles)],
      given: message === undefined ? undefined : await draftFrom(teams, team, message, undefined),
      signal: call.signal,
    };
    const about = { team: team.name, branch: team.branch, base: team.base, conflicts: [], agent: null };
    let leftovers = NOTHING;
    try {
      leftovers = await gather(team, request);
      const merged = await merger.merge(team, request, leftovers);
      const warnings = [...merged.warnings, ...aboutWhatStays(team, leftovers, run)];
      return { ...about, ...leftovers, ...merged, warnings };
    } catch (error) {
      const conflict = await conflictIn(team, error);
      if (!conflict || !handOver) throw conflict ?? error;
      if (conflict.side !== null) await stageConflict(deps, team, conflict.side);
      const conflicts = conflict.files;
      return {
        ...about,
        ...leftovers,
        outcome: 'handed-over',
        commit: (await commitOf(teams.gitOf(team), `refs/heads/${team.base}`)) ?? team.baseCommit,
        files: [],
        checkout: null,
        conflicts,
        agent: await tellOfConflict(deps, team, conflicts, call),
        warnings: [],
      };
    }
  }

  async function gather(team: Team, gathering: Gathering): Promise<Leftovers> {
    const leftovers = await merger.gather(team, gathering);
    if (team.reason?.startsWith(UNCOMMITTED)) await teams.update(team, { reason: null });
    return leftovers;
  }

  /** An agent that works apart stands for its team, whose name may have got a suffix. */
  async function teamCalled(name: string, { caller }: Call): Promise<Team> {
    const agent = teams.find(name) ? null : await unlessRefused(directory.find(caller, { agent: name }));
    const own = teams.find(agent?.team ?? '');
    return own?.isSolo ? own : teams.get(name);
  }

  /** Also finds one that an agent has left half resolved. */
  async function conflictIn(team: Team, error: unknown): Promise<MergeConflict | null> {
    if (error instanceof MergeConflict) return error;
    if (!(error instanceof GenieError) || error.code !== 'conflict_markers') return null;
    const isUnderWay = (await mergeHeadsOf(teams.gitOf(team).at(team.worktree))).length > 0;
    return isUnderWay ? new MergeConflict(team, error.details.files as string[], null) : null;
  }

  /** Outside a sandbox, a commit's hooks run what the agent wrote with the user's rights. */
  async function consentToHooks(team: Team, { caller, signal }: Call): Promise<void> {
    const agent = directory.agentOf(caller);
    if (!agent || team.isSandboxed || !isFolder(team.worktree)) return;
    const own = teams.gitOf(team).at(team.worktree);
    if ((await hasCommitHooks(own)) && (await changesIn(own)).length > 0)
      await rights.consent(
        { agent, requestId: undefined, signal },
        `Commit the work in ${team.worktree}, which runs git's hooks`,
      );
  }

  async function commitAtDone(team: Team, message: string | undefined, call: Call): Promise<Leftovers> {
    const actor = directory.agentOf(call.caller);
    const given = message === undefined ? undefined : await draftFrom(teams, team, message, actor);
    await consentToHooks(team, call);
    return merger.exclusive(team, () => gather(team, { allowed: [], given }));
  }

  /** The user may have undone a merge, or an agent gone on working. */
  async function lookAgain(among: Team[]): Promise<void> {
    for (const team of among.filter(({ merges, mergedInto }) => merges !== null || mergedInto !== null))
      await unlessRefused(noteStanding(teams, team));
  }

  async function changesToShow(team: Team): Promise<TeamChanges | null> {
    if (team.phase === 'disbanded' || team.creation !== null) return null;
    if (team.wish !== null) return lookAgain([team]).then(() => null);
    return unlessRefused(noteStanding(teams, team).then(() => changesOf(teams, team)));
  }

  return {
    async 'merging/merge'(params, call) {
      checkPerson(directory.agentOf(call.caller), 'merge a team');
      const team = await teamCalled(params.team, call);
      checkCreated(team);
      if (team.pr !== null) await follower.refresh([team]);
      const remedy = `Give a message with: genie team merge ${team.name} --message "<message>"`;
      return merger
        .exclusive(team, () => merge(team, params, call))
        .catch(withRemedy(deps, team, call, { outcome: 'Nothing was merged.', remedy }));
    },

    'merging/changes': async ({ team }) => ({ changes: await changesToShow(await teams.getEver(team)) }),

    async 'teams/done'({ message, ...params }, call) {
      const done = await plain['teams/done'](params, call);
      const team = teams.get(done.team.name);
      // A wish commits at each `genie done`, and nobody works in its team's own worktree.
      if (team.wish !== null) return done;
      const remedy = `Give a message with: genie team done ${team.name} --message "<message>"`;
      const leftovers = await commitAtDone(team, message, call)
        .catch(withRemedy(deps, team, call, { outcome: '', remedy }))
        .catch(async (error: unknown) => {
          if (!(error instanceof GenieError)) throw error;
          const news = `The team "${team.name}" is stopped, but its work is not committed.`;
          await teams.update(team, { reason: `${UNCOMMITTED} ${causeOfError(error)}` });
          throw new GenieError(error.code, `${news} ${error.message}`, error.details);
        });
      const changes = await changesToShow(team);
      const warnings = aboutWhatStays(team, leftovers);
      return { ...done, ...leftovers, team: teams.viewOf(team), changes, warnings };
    },

    async 'teams/disband'(params, call) {
      const team = teams.find(params.team);
      if (team?.creation === null) await unlessRefused(noteStanding(teams, team));
      return plain['teams/disband'](params, call);
    },

    async 'teams/list'(params, call) {
      if (params.fresh) await lookAgain(teams.all());
      return plain['teams/list'](params, call);
    },

    async 'report/get'(params, call) {
      await lookAgain(teams.all());
      return plain['report/get'](params, call);
    },

    async 'runs/status'(params, call) {
      const team = await lookup.teamToShow(call.caller, params.team);
      const changes = await changesToShow(team);
      if (changes) await unlessRefused(merger.noteStranded(team));
      return { ...(await plain['runs/status'](params, call)), ...(changes && { changes }) };
    },
  };
}

/** For what only adds to an answer, such as a reading of a repository that may be gone. */
function unlessRefused<T>(reading: Promise<T>): Promise<T | null> {
  return reading.catch((error: unknown) => {
    if (error instanceof GenieError) return null;
    throw error;
  });
}

function withRemedy(
  { teams, directory }: MergingDependencies,
  team: Team,
  { caller }: Call,
  wording: { outcome: string; remedy: string },
): (error: unknown) => Promise<never> {
  const ask = askForMessage(teams, team, directory.agentOf(caller), wording);
  return (error) => ask(error).catch(offerAllowing(`genie team merge ${team.name}`));
}
