import { statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { GenieError } from '../../../protocol/errors';
import { MAX_NAME_LENGTH } from '../../../protocol/limits';
import type { ParsedParams } from '../../../protocol/methods';
import type { ForkResult } from '../../../protocol/methods/forks';
import type { Rights } from '../../agents/approvals/rights';
import { restoreTranscript } from '../../agents/launch/kept-transcript';
import type { Launcher } from '../../agents/launch/launcher';
import type { AgentLifecycle } from '../../agents/launch/lifecycle';
import { newAgent, type NewAgent } from '../../agents/launch/new-agent';
import { choicesIn } from '../../agents/launch/options';
import type { Spawner } from '../../agents/launch/spawner';
import type { SettingsReader } from '../../config/settings/reader';
import type { Agent } from '../../entities/agent';
import { withInstalledDefault } from '../../providers/installed';
import { checkCanJoinSandbox, checkOptions, providerOf } from '../../providers/providers';
import { refuseIfKilled, type Directory } from '../../state/agents/directory';
import type { LaunchFiles } from '../../state/agents/launch-files';
import { payersAfter } from '../../state/teams/payers';
import type { Teams } from '../../state/teams/teams';
import { freeName } from '../../support/names';
import type { Environment } from '../../support/programs';
import { shortRef } from '../../system/git/checkouts';
import { checkFolder, Git } from '../../system/git/run';
import { topOf } from '../../system/git/snapshots/repository';
import { headIn, type Snapshot } from '../../system/git/snapshots/store';
import type { Call } from '../../system/rpc/handlers';
import type { Checkpoints, SavedCheckpoint } from '../checkpoints/checkpoints';
import { shortId } from '../checkpoints/view';
import { cutOf } from '../rewind/conversation';
import type { TeamCreator } from '../teams/creator';
import { checkParentMaySetUp, isTeamNameTaken } from '../teams/solo';
import type { LocalStart } from '../teams/starting-point';
import { forkOptions } from './fork-options';
import type { ForkedConversation, ForkIntent, ForkIntents } from './intents';
import { firstPromptOf } from './outside-logs';

export type ForkParams = ParsedParams<'forks/create'>;

const SUFFIX = '-fork';
/** A provider writes its last reply a moment after it has reported the turn's end. */
const LAST_REPLY_MS = 500;

export interface PlannerDependencies {
  directory: Directory;
  files: LaunchFiles;
  settings: SettingsReader;
  teams: Teams;
  rights: Rights;
  launcher: Launcher;
  lifecycle: AgentLifecycle;
  spawner: Spawner;
  creator: TeamCreator;
  checkpoints: Checkpoints;
}

/** Checks a request for a fork, and fixes what the fork starts with. It changes nothing of the source. */
export class ForkPlanner {
  constructor(
    private readonly deps: PlannerDependencies,
    private readonly intents: ForkIntents,
  ) {}

  /** The intent is stored when this returns. */
  async plan(id: string, params: ForkParams, call: Call): Promise<ForkIntent> {
    const { directory, files, settings, teams, rights, launcher, spawner, creator, checkpoints } = this.deps;
    const { caller, signal } = call;
    const source = await directory.find(caller, params);
    const { workspace } = source;
    const parent = directory.agentOf(caller);
    rights.checkManage(parent, source);
    launcher.restoreFolder(source);
    const top = checkoutOf(source);
    const provider = providerOf(params.provider ?? source.provider);
    const isSame = provider.name === source.provider;
    // The copy of a conversation is found only with the source's variables, and another provider may need others.
    const env = isSame ? files.environmentOf(source) : await spawner.environmentFor(caller, params.env);
    const { defaults } = withInstalledDefault(settings.forWorkspace(workspace), env).agents;
    const newWindow = caller.kind === 'editor' || source.options.newWindow === true;
    const options = forkOptions(source, {
      provider,
      model: choicesIn(params)?.model,
      defaults,
      parent,
      newWindow,
    });
    if (options.sandbox) checkCanJoinSandbox(provider);
    checkOptions(provider, options);
    await launcher.check({ provider: provider.name, workspace, cwd: source.cwd, options }, env);
    launcher.checkRoom(workspace);
    if (params.name !== undefined) {
      spawner.checkNameIsFree(params.name, workspace);
      await creator.checkFree(params.name, workspace, caller, env);
    }
    const nameNow = await this.namer(source, params.name, env);
    const checkpoint = params.at === undefined ? undefined : await checkpoints.find(source, params.at);
    const snapshot = checkpoint
      ? checkpoints.storeOf(checkpoint).read(checkpoint.snapshot)
      : await checkpoints.snapshotOf(source);
    checkpoints.stores.held.set(id, snapshot.id);
    const start = this.startOf(source, top, snapshot, checkpoint);
    const around = teams.find(teams.deps.worktreeRows.at(top)?.team ?? '');
    const conversation = await this.conversationOf(source, checkpoint);

    const kind: ForkResult['conversation'] = isSame && provider.copier ? 'copied' : 'handed-over';
    const forkOf: ForkIntent['agent']['options']['forkOf'] = {
      source: { id: source.id, name: source.name, at: checkpoint ? shortId(checkpoint) : null },
      conversation: conversation ? kind : 'none',
      checkouts: [top, ...(source.options.forkOf?.checkouts ?? [])],
    };
    const { host, role, cwd } = source;
    const parentId = parent?.id ?? null;
    const row = { id, host, workspace, role, cwd, parentId, source: null, provider: provider.name };
    if (parent) {
      const asking = { agent: parent, requestId: id, signal };
      const child: NewAgent = { ...row, name: nameNow(), team: null, cwd: parent.cwd, options };
      // An agent's own fork has its rights and no more.
      if (parent.id !== source.id) await rights.checkChild(asking, newAgent(child), undefined);
      await checkParentMaySetUp({ teams, rights }, asking, child.name, workspace, { local: start });
    }
    const name = nameNow();
    const intent: ForkIntent = {
      agent: {
        ...row,
        name,
        team: name,
        options: { ...options, forkOf, paidBy: payersAfter(teams, [source, parent]) },
      },
      model: {
        name: params.model ?? (isSame ? source.model : null) ?? options.model ?? null,
        isChosen: (params.model ?? (isSame ? source.progress.chosen?.model : undefined)) !== undefined,
      },
      env,
      briefing: files.briefingOf(source),
      start,
      hasSandboxedCode: around?.isSandboxed,
      snapshot: snapshot.id,
      conversation,
    };
    this.intents.save(intent);
    return intent;
  }

  /** Gives a name that is free, for an agent and for a team, at the moment when it is called. */
  private async namer(source: Agent, given: string | undefined, env: Environment): Promise<() => string> {
    const { teams, spawner } = this.deps;
    const isOfTeam = await isTeamNameTaken(teams, new Git(source.workspace, env));
    const isTaken = (name: string): boolean =>
      isOfTeam(
        name,
        this.intents.all().map(({ agent }) => agent.name),
      ) || spawner.isTaken(name, source.workspace);
    return () => given ?? freeName(source.name.slice(0, MAX_NAME_LENGTH - SUFFIX.length) + SUFFIX, isTaken);
  }

  /** A fork of a team's member is cut where that team was, so that its changes and its landing cover all the work. */
  private startOf(source: Agent, top: string, snapshot: Snapshot, checkpoint?: SavedCheckpoint): LocalStart {
    const { teams } = this.deps;
    const operation = snapshot.repositories.find((state) => state.operation !== null)?.operation;
    if (operation) {
      throw new GenieError(
        'invalid_state',
        checkpoint
          ? `That checkpoint was taken in the middle of ${operation}. Choose another one.`
          : `${top} is in the middle of ${operation}. Finish or abort it first.`,
      );
    }
    const { head, branch } = headIn(snapshot);
    if (head === null)
      throw new GenieError('invalid_state', `${top} has no commit to start a worktree from. Make one first.`);
    const team = teams.find(teams.deps.worktreeRows.at(top)?.team ?? '');
    return team?.workspace === source.workspace
      ? { commit: team.baseCommit, branch: team.base, warnings: [] }
      : { commit: head, branch: branch && shortRef(branch), warnings: [] };
  }

  /** Null if there was no turn by then. */
  private async conversationOf(
    source: Agent,
    checkpoint?: SavedCheckpoint,
  ): Promise<ForkedConversation | null> {
    const { files, lifecycle } = this.deps;
    const { provider, options, progress } = source;
    if (!checkpoint) await sleep(Math.max(0, source.since.getTime() + LAST_REPLY_MS - Date.now()));
    const present = await restoreTranscript(source, files.folderOf(source));
    const { log, end } = checkpoint
      ? await cutOf(source, checkpoint)
      : { log: present, end: present === null ? 0 : statSync(present).size };
    const isGone = checkpoint
      ? log !== null && (statSync(log, { throwIfNoEntry: false })?.size ?? 0) < end
      : lifecycle.hasLostConversation(source);
    if (isGone) {
      throw new GenieError(
        'invalid_state',
        `The conversation of "${source.name}" is gone: ${log ?? source.transcript ?? ''} no longer holds it. Put that file back, then try again.`,
      );
    }
    const format = providerOf(provider).logFormat;
    if (log === null || !format || !(await firstPromptOf(log, format, end))) return null;
    const until = checkpoint?.createdAt.getTime() ?? Infinity;
    const rewinds = options.rewinds?.filter(({ at }) => at < until) ?? [];
    return {
      provider,
      log,
      end,
      settingsFrom: present,
      rewinds,
      goesOn: !checkpoint && progress.failure !== null,
    };
  }
}

/** The top of the source's checkout. Throws if it can't be forked. */
function checkoutOf(source: Agent): string {
  const { name, cwd, provider, options } = source;
  refuseIfKilled(source);
  if (!providerOf(provider).converses)
    throw new GenieError('unsupported', `"${name}" is a shell, which has no conversation to fork.`);
  if (options.planning)
    throw new GenieError(
      'unsupported',
      `"${name}" is a planner, which can write only its own wish. Tell it what to change, or start another.`,
    );
  if (options.rewinding)
    throw new GenieError('invalid_state', `"${name}" is being rewound. Try again when that is done.`);
  checkFolder(cwd);
  const top = topOf(cwd);
  if (top !== null) return top;
  throw new GenieError(
    'not_a_repository',
    `"${name}" works in ${cwd}, which is not in a git repository, so a fork can't get a worktree. Create one with 'git init', and commit.`,
  );
}
