import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import path from 'node:path';
import { describeLeftOut } from '../../../protocol/checkpoints';
import { GenieError, messageOf } from '../../../protocol/errors';
import type { ForkResult } from '../../../protocol/methods/forks';
import { canonical } from '../../../protocol/paths';
import type { AgentRules } from '../../agents/approvals/agent-rules';
import { continuing, newAgent } from '../../agents/launch/new-agent';
import type { Agent } from '../../entities/agent';
import type { Team } from '../../entities/team';
import { providerOf } from '../../providers/providers';
import type { AgentRegistry } from '../../state/agents/registry';
import { viewOf } from '../../state/agents/view';
import type { Mailbox } from '../../state/messages/mailbox';
import { derivedId } from '../../support/derived-id';
import type { Log } from '../../support/log';
import { KeyedQueue } from '../../support/serial';
import { commitOf, someOf } from '../../system/git/changes';
import { restoreSnapshot } from '../../system/git/snapshots/restore';
import { headIn } from '../../system/git/snapshots/store';
import { takeSnapshot } from '../../system/git/snapshots/take';
import { withSubmodules } from '../../system/git/submodules/follow';
import { unattendedCall, type Call } from '../../system/rpc/handlers';
import { apartOf } from '../teams/solo';
import { folderIn } from '../teams/starting-point';
import { OWN, type Worktrees } from '../teams/worktrees';
import { handOverText } from './hand-over-text';
import type { ForkIntent, ForkIntents } from './intents';
import { ForkPlanner, type ForkParams, type PlannerDependencies } from './planner';

export interface ForkerDependencies extends PlannerDependencies {
  intents: ForkIntents;
  registry: AgentRegistry;
  mailbox: Mailbox;
  rules: AgentRules;
  worktrees: Worktrees;
  log: Log;
}

/** Makes a fork from its stored intent: a team of one, the files, the conversation and the agent, or none of them. */
export class Forker {
  private readonly planner: ForkPlanner;
  private readonly requests = new KeyedQueue();
  private isClosed = false;

  constructor(private readonly deps: ForkerDependencies) {
    this.planner = new ForkPlanner(deps, deps.intents);
  }

  /** Finishes what a killed controller began. */
  start(): void {
    const { intents, checkpoints, log } = this.deps;
    for (const { agent, snapshot } of intents.all()) {
      checkpoints.stores.held.set(agent.id, snapshot);
      const finish = async (): Promise<unknown> => {
        const intent = intents.get(agent.id);
        return intent && this.carryOut(intent);
      };
      this.inTurn(agent.id, finish).catch((error: unknown) => {
        if (!this.isClosed) log.error(`Could not finish the fork ${agent.name}`, messageOf(error));
      });
    }
  }

  /** Does not wait: a set-up may take very long, and the next controller finishes the fork. */
  close(): void {
    this.isClosed = true;
  }

  fork(params: ForkParams, call: Call): Promise<ForkResult> {
    const { intents, registry } = this.deps;
    const id = params.requestId ?? randomUUID();
    return this.inTurn(id, async () => {
      const intent = intents.get(id);
      const earlier = intent ? null : await registry.lookUp(id);
      if (earlier) return this.resultOf(earlier, []);
      return this.carryOut(intent ?? (await this.planner.plan(id, params, call)));
    });
  }

  /** One task at a time for a fork. When it ends, the fork is whole or taken back, and needs its snapshot no more. */
  private inTurn<T>(id: string, task: () => Promise<T>): Promise<T> {
    return this.requests.run(id, () => task().finally(() => this.deps.checkpoints.stores.held.delete(id)));
  }

  /** Each step is safe to repeat. */
  private async carryOut(intent: ForkIntent): Promise<ForkResult> {
    const { intents, teams, creator } = this.deps;
    const { id, name, workspace, cwd, options } = intent.agent;
    const warnings: string[] = [];
    // Code from a sandboxed team stays in a sandbox.
    const sandbox = options.sandbox ?? intent.hasSandboxedCode;
    let agent: Agent | undefined;
    const join = async (): Promise<Agent> => (agent ??= await this.moveIn(intent, teams.get(name), warnings));
    try {
      const created = await creator.create(
        { requestId: id, name, spawn: false, sandbox, env: intent.env, local: intent.start },
        workspace,
        unattendedCall({ kind: 'cli', cwd }),
        async () => ({ agent: viewOf(await join()), message: null, warnings: [] }),
      );
      // After a restart, the creator has finished the team without its agent.
      const result = this.resultOf(await join(), [...created.warnings, ...warnings]);
      await teams.update(teams.get(name), { isSolo: true });
      intents.remove(id);
      return result;
    } catch (error) {
      if (this.isClosed) throw error;
      const team = teams.find(name);
      if (team?.requestId === id) await creator.undo(team);
      intents.remove(id);
      throw error;
    }
  }

  private async moveIn(intent: ForkIntent, team: Team, warnings: string[]): Promise<Agent> {
    const { registry, teams, rules, spawner } = this.deps;
    const { forkOf } = intent.agent.options;
    const earlier = await registry.lookUp(intent.agent.id);
    if (earlier) {
      await this.handOver(intent, team, earlier);
      return earlier;
    }
    const move = { from: forkOf.checkouts[0], to: canonical(team.worktree) };
    const agent = Object.assign(newAgent(intent.agent), { model: intent.model.name });
    try {
      warnings.push(...(await this.bringFiles(intent, team, agent)));
      agent.cwd = folderIn(team.worktree, path.relative(move.from, intent.agent.cwd));
      if (intent.conversation && forkOf.conversation === 'copied') {
        const { log: transcript, end, settingsFrom } = intent.conversation;
        const request = { transcript, end, settingsFrom, move, session: derivedId(agent.id, 'conversation') };
        const copy = await providerOf(agent.provider).copier?.copy(request);
        if (!copy)
          throw new GenieError('invalid_state', `${transcript} was moved or deleted meanwhile. Try again.`);
        continuing(agent, copy);
      }
      if (intent.model.isChosen)
        agent.progress = { ...agent.progress, chosen: { model: agent.options.model } };
      rules.passOn(forkOf.source.id, agent);
      const { env, briefing } = intent;
      return await spawner.start({ agent, env, briefing }, () => this.handOver(intent, team, agent));
    } catch (error) {
      if (this.isClosed) throw error;
      if (agent.transcript !== null) await rm(agent.transcript, { force: true });
      // A team is taken back with its branch only if that is where it was cut.
      await teams.gitOf(team).run(['update-ref', `refs/heads/${team.branch}`, team.baseCommit]);
      throw error;
    }
  }

  /** Returns warnings about what could not come along. */
  private async bringFiles({ snapshot }: ForkIntent, team: Team, agent: Agent): Promise<string[]> {
    const { checkpoints, teams, worktrees } = this.deps;
    const store = checkpoints.storeOf(agent);
    const git = teams.gitOf(team).at(team.worktree);
    // Git goes first, because a submodule that the source has added needs a repository.
    const head = await commitOf(git, headIn(store.read(snapshot)).head ?? 'HEAD');
    if (head !== null && head !== team.baseCommit)
      await withSubmodules(git, `HEAD..${head}`, { force: false }, () =>
        git.run(['reset', '-q', '--hard', head]),
      );
    const from = await takeSnapshot(store, team.worktree);
    const restore = { folder: team.worktree, from: from.id, to: snapshot, keepsBranch: true };
    const { kept } = await restoreSnapshot(store, restore);
    // The source may have changed a lockfile.
    await worktrees.refresh(team, OWN);
    const left = kept.filter(({ why }) => why !== 'ignored').map(describeLeftOut);
    return left.length > 0 ? [`Not copied to the fork: ${someOf(left)}.`] : [];
  }

  /** The message shares the agent's id, so that it is sent once. */
  private async handOver(intent: ForkIntent, team: Team, agent: Agent): Promise<void> {
    const { teams, mailbox } = this.deps;
    if (!intent.conversation || intent.agent.options.forkOf.conversation !== 'handed-over') return;
    const body = await handOverText(intent, intent.conversation, teams.gitOf(team).at(team.worktree));
    await mailbox.post({ id: agent.id, from: 'genie', to: agent, body });
  }

  private resultOf(agent: Agent, warnings: string[]): ForkResult {
    const { forkOf } = agent.options;
    if (!forkOf)
      throw new GenieError('usage', 'That requestId belongs to another request. Choose a new one.');
    const team = this.deps.teams.find(agent.team ?? '');
    return {
      agent: viewOf(agent),
      message: forkOf.conversation === 'handed-over' ? agent.id : null,
      apart: team && apartOf(team, false),
      forkedFrom: forkOf.source,
      conversation: forkOf.conversation,
      warnings,
    };
  }
}
