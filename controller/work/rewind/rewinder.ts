// Carries out a rewind. Its intent is in the agent's row and each step can be repeated, so a new controller finishes it:
// end the process, take the checkpoint for the undo, plan once more, restore, switch the conversation, start again.
import { randomUUID } from 'node:crypto';
import path from 'node:path';
import { GenieError, messageOf } from '../../../protocol/errors';
import type { RewindResult } from '../../../protocol/methods/rewinds';
import type { Tracker } from '../../agents/activity/tracker';
import { restoreTranscript } from '../../agents/launch/kept-transcript';
import type { Launcher } from '../../agents/launch/launcher';
import type { AgentLifecycle } from '../../agents/launch/lifecycle';
import type { Courier } from '../../agents/messages/courier';
import type { Deliveries } from '../../agents/messages/deliveries';
import type { Objection, Rewinding } from '../../domain/rewinds';
import type { Agent, LaunchOptions } from '../../entities/agent';
import { refuseIfKilled } from '../../state/agents/directory';
import type { LaunchFiles } from '../../state/agents/launch-files';
import type { LockedAgent } from '../../state/agents/registry';
import { viewOf } from '../../state/agents/view';
import type { Mailbox } from '../../state/messages/mailbox';
import { tellToGoOn } from '../../state/messages/notices';
import type { AwakeClock } from '../../support/clock';
import { derivedId } from '../../support/derived-id';
import { readJson, replaceFile } from '../../support/files';
import type { Log } from '../../support/log';
import { Timers } from '../../support/timers';
import { repositoryAt, requireTop } from '../../system/git/snapshots/repository';
import { restoreSnapshot } from '../../system/git/snapshots/restore';
import { isPassing } from '../../system/store/outage';
import type { SavedCheckpoint } from '../checkpoints/checkpoints';
import { shortId } from '../checkpoints/view';
import { aroundOthers } from './around-others';
import { continuationOf, cutOf, undoneBy } from './conversation';
import { repeatHandOver, settleMail } from './mail';
import { noticeOf } from './notice';
import { keptWarnings, planRewind, type Planned, type PlannerDependencies } from './planner';
import { checkCleared } from './rights';
import { openTaskOf } from './wish-guard';

const RETRY_MS = 2000;

export interface RewinderDependencies extends PlannerDependencies {
  lifecycle: AgentLifecycle;
  launcher: Pick<Launcher, 'clear' | 'restoreFolder'>;
  tracker: Pick<Tracker, 'note'>;
  files: LaunchFiles;
  mailbox: Mailbox;
  courier: Pick<Courier, 'deliverTo'>;
  deliveries: Deliveries;
  clock: AwakeClock;
  log: Log;
}

/** The plan of the latest rewind, kept from before its first change, after which no plan could be made again. */
interface Decision extends Pick<Planned, 'foreign' | 'aboutBranch'> {
  undo: string;
  result: RewindResult;
}

/** Throws unless each of the plan's objections is among those that `force` has overruled. */
export function checkForced({ plan, objections }: Planned, overruled: Objection[]): void {
  if (objections.every((objection) => overruled.includes(objection))) return;
  const message = `Nothing was changed. ${plan.needsForce.join(' ')} To go ahead, force the rewind (--force).`;
  throw new GenieError('needs_force', message, { plan });
}

export class Rewinder {
  private readonly retries: Timers<string>;

  constructor(private readonly deps: RewinderDependencies) {
    this.retries = new Timers(deps.clock);
  }

  /** Call it before anything that resumes agents, so that it has their locks first. */
  start(): void {
    for (const agent of this.deps.registry.all()) if (agent.options.rewinding) this.takeUp(agent);
  }

  close(): void {
    this.retries.close();
  }

  async plan(agent: Agent, to: string): Promise<Planned & { checkpoint: SavedCheckpoint }> {
    const { checkpoints, launcher, files } = this.deps;
    refuseIfKilled(agent);
    openTaskOf(this.deps, agent);
    // Throws for an agent of another home.
    files.environmentOf(agent);
    launcher.restoreFolder(agent);
    const checkpoint = await checkpoints.find(agent, to);
    await restoreTranscript(agent, files.folderOf(agent));
    return {
      ...(await planRewind(this.deps, agent, checkpoint, await checkpoints.snapshotOf(agent))),
      checkpoint,
    };
  }

  /** Waits for a rewind that is under way. Gives the result of the request with this id, if that has had its effect. */
  resultOf(agent: Agent, id: string): Promise<RewindResult | undefined> {
    return this.deps.registry.exclusive(agent, (locked) => this.earlierResult(locked, id));
  }

  run(agent: Agent, request: Pick<Rewinding, 'id' | 'to' | 'overruled' | 'cleared'>): Promise<RewindResult> {
    return this.deps.registry.exclusive(agent, async (locked) => {
      const earlier = await this.earlierResult(locked, request.id);
      if (earlier) return earlier;
      refuseIfKilled(agent);
      const { status, progress } = agent;
      const wasRunning = status === 'running';
      const rewinding = {
        ...request,
        undo: randomUUID(),
        wasRunning,
        wasInTurn: wasRunning && progress.turn === 'running',
      };
      await this.setOptions(locked, { rewinding });
      return this.finish(locked, rewinding);
    });
  }

  private async earlierResult(agent: LockedAgent, id: string): Promise<RewindResult | undefined> {
    const { rewinding } = agent.options;
    if (rewinding && agent.status !== 'killed') await this.finish(agent, rewinding);
    const past = agent.options.rewinds?.find((rewind) => rewind.id === id);
    if (!past) return undefined;
    const decision = this.decisionOf(agent, past.undo);
    if (decision) return { ...decision.result, agent: viewOf(agent) };
    throw new GenieError(
      'invalid_state',
      `"${agent.name}" was rewound as asked, and has been rewound again since.`,
    );
  }

  private takeUp(agent: Agent): void {
    this.deps.registry
      .exclusive(agent, async (locked) => {
        const { rewinding } = agent.options;
        if (rewinding && agent.status !== 'killed') await this.finish(locked, rewinding);
      })
      .catch((error: unknown) => this.deps.log.error(`Could not rewind ${agent.name}`, messageOf(error)));
  }

  private async finish(agent: LockedAgent, intent: Rewinding): Promise<RewindResult> {
    const { lifecycle, launcher, mailbox } = this.deps;
    try {
      if (agent.status === 'running') await lifecycle.retire(agent, 'suspended', 'It is being rewound.');
      else await launcher.clear(agent, 0);
      const result = await this.putBack(agent, intent).catch(async (error: unknown) => {
        if (isPassing(error)) throw error;
        if (intent.wasInTurn) await tellToGoOn(mailbox, agent);
        await this.release(agent, intent);
        throw error;
      });
      await this.release(agent, intent);
      const failure = intent.wasRunning && agent.status === 'failed' ? [agent.statusDetail ?? ''] : [];
      return { ...result, agent: viewOf(agent), warnings: [...result.warnings, ...failure] };
    } finally {
      if (agent.options.rewinding) this.retries.set(agent.id, RETRY_MS, () => this.takeUp(agent));
    }
  }

  private async putBack(agent: LockedAgent, intent: Rewinding): Promise<RewindResult> {
    const { checkpoints } = this.deps;
    const decided = this.decisionOf(agent, intent.undo);
    if (decided && agent.options.rewinds?.at(-1)?.undo === intent.undo) return decided.result;
    await settleMail(this.deps, agent);
    const target = await checkpoints.find(agent, intent.to);
    const undo = await checkpoints.take(agent, 'before a rewind', intent.undo);
    const decision = decided ?? (await this.decide(agent, intent, target, undo));
    try {
      await this.restore(agent, target, undo, decision);
      await this.switchConversation(agent, intent, target, undo, decision);
    } catch (error) {
      throw isPassing(error) ? error : await this.rollBack(agent, undo, error);
    }
    return decision.result;
  }

  /** The agent has worked on until its process ended, so the first plan may be out of date. */
  private async decide(
    agent: Agent,
    intent: Rewinding,
    target: SavedCheckpoint,
    undo: SavedCheckpoint,
  ): Promise<Decision> {
    const now = this.deps.checkpoints.storeOf(undo).read(undo.snapshot);
    const planned = await planRewind(this.deps, agent, target, now);
    checkForced(planned, intent.overruled);
    checkCleared(planned, intent.cleared);
    const decision = {
      undo: undo.id,
      result: { ...planned.plan, undo: shortId(undo) },
      foreign: planned.foreign,
      aboutBranch: planned.aboutBranch,
    };
    replaceFile(this.decisionFileOf(agent), JSON.stringify(decision));
    return decision;
  }

  /** Corrects the decision's result by what could be done. */
  private async restore(
    agent: Agent,
    target: SavedCheckpoint,
    undo: SavedCheckpoint,
    decision: Decision,
  ): Promise<void> {
    const { cwd } = agent;
    const store = this.deps.checkpoints.storeOf(target);
    const states = { now: store.read(undo.snapshot), then: store.read(target.snapshot) };
    const to = await aroundOthers(store, repositoryAt(requireTop(cwd)).git, states, decision.foreign);
    const { files, kept } = await restoreSnapshot(store, {
      folder: cwd,
      from: undo.snapshot,
      to: to.id,
      takenAt: target.createdAt,
    });
    decision.result = {
      ...decision.result,
      files,
      warnings: [...decision.aboutBranch, ...keptWarnings(kept)],
    };
    replaceFile(this.decisionFileOf(agent), JSON.stringify(decision));
  }

  /** Returns the error to report. */
  private async rollBack(agent: Agent, undo: SavedCheckpoint, cause: unknown): Promise<GenieError> {
    const { checkpoints } = this.deps;
    const outcome = await checkpoints
      .snapshotOf(agent)
      .then(({ id }) =>
        restoreSnapshot(checkpoints.storeOf(undo), {
          folder: agent.cwd,
          from: id,
          to: undo.snapshot,
          takenAt: undo.createdAt,
        }),
      )
      .then(
        () => 'The files are as they were.',
        () => `Some files may have changed. Checkpoint ${shortId(undo)} has them as they were.`,
      );
    const code = cause instanceof GenieError ? cause.code : 'invalid_state';
    return new GenieError(code, `The rewind of "${agent.name}" failed: ${messageOf(cause)} ${outcome}`);
  }

  private async switchConversation(
    agent: LockedAgent,
    { id }: Rewinding,
    target: SavedCheckpoint,
    undo: SavedCheckpoint,
    { result }: Decision,
  ): Promise<void> {
    const { registry, tracker, lifecycle, mailbox, logs } = this.deps;
    const cut = await cutOf(agent, target);
    const undone = undoneBy(agent, logs.logsOf(agent.id), target, cut);
    const isTold = result.conversation === 'told';
    const { copied, ...conversation } = isTold
      ? { copied: undefined }
      : await continuationOf(agent, cut, derivedId(undo.id, 'session'), undo.transcript);
    if (isTold)
      await mailbox.post({
        id: derivedId(undo.id, 'notice'),
        from: 'genie',
        to: agent,
        body: noticeOf(result, target),
        // It must come before the mail that waits.
        isUrgent: true,
      });
    else {
      await tracker.note(agent, 'conversation-dropped');
      await repeatHandOver(mailbox, agent, target, undo.id);
    }
    const rewinds = [
      ...(agent.options.rewinds ?? []),
      { id, undo: undo.id, since: target.createdAt.getTime(), at: Date.now(), undone, copied },
    ];
    // A `done` that it signalled is undone too.
    await registry.update(agent, {
      ...conversation,
      options: { ...agent.options, leaving: undefined, rewinds },
    });
    await lifecycle.keepConversation(agent);
  }

  /** Starts the agent again if it was running, and lets its mail go. */
  private async release(agent: LockedAgent, { wasRunning }: Rewinding): Promise<void> {
    const { lifecycle, courier } = this.deps;
    try {
      if (wasRunning && agent.status === 'suspended')
        await lifecycle.launchAgain(agent, { status: 'running', statusDetail: null, crashes: 0 });
    } catch (error) {
      if (isPassing(error)) throw error;
      await lifecycle.retire(agent, 'failed', `It could not be resumed. ${messageOf(error)}`);
    }
    await this.setOptions(agent, { rewinding: undefined });
    void courier.deliverTo(agent.id);
  }

  private setOptions(agent: LockedAgent, changes: Partial<LaunchOptions>): Promise<void> {
    return this.deps.registry.update(agent, { options: { ...agent.options, ...changes } });
  }

  private decisionOf(agent: Agent, undo: string): Decision | undefined {
    const decision = readJson(this.decisionFileOf(agent)) as Decision | undefined;
    return decision?.undo === undo ? decision : undefined;
  }

  private decisionFileOf(agent: Agent): string {
    return path.join(this.deps.files.folderOf(agent), 'rewind.json');
  }
}
