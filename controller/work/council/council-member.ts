import { COUNCIL_SOURCE } from '../../../protocol/council';
import { GenieError, messageOf } from '../../../protocol/errors';
import { oneLine } from '../../../protocol/text';
import type { AgentLifecycle } from '../../agents/launch/lifecycle';
import type { AgentRegistry } from '../../state/agents/registry';
import type { Spawner, SpawnRequest } from '../../agents/launch/spawner';
import { viewOf } from '../../state/agents/view';
import type { Agent } from '../../entities/agent';
import type { Mailbox } from '../../state/messages/mailbox';
import type { Call } from '../../system/rpc/handlers';
import type { Turn, Turns } from '../sessions/turns';
import type { AwakeClock } from '../../support/clock';
import type { Log } from '../../support/log';

const TURN_MINUTES = 15;
const DETAIL_WIDTH = 200;

export interface CouncilMemberDependencies {
  registry: AgentRegistry;
  spawner: Spawner;
  lifecycle: AgentLifecycle;
  mailbox: Mailbox;
  turns: Turns;
  clock: AwakeClock;
  log: Log;
}

/** One read-only agent of a council, started by the first thing that it is asked. */
export class CouncilMember {
  private agent: Agent | undefined;

  constructor(
    private readonly deps: CouncilMemberDependencies,
    private readonly request: SpawnRequest,
    private readonly call: Call,
  ) {}

  /** Returns the reply, or throws with the reason why there is none. */
  async ask(body: string): Promise<string> {
    const { mailbox, turns } = this.deps;
    this.call.signal.throwIfAborted();
    const agent = (this.agent ??= await this.spawn());
    const from = await turns.positionOf(agent);
    const message = await mailbox.post({ from: 'genie', to: agent, body, mode: 'typed' });
    return this.replyTo({ agent, message, from });
  }

  async dismiss(): Promise<void> {
    if (this.agent) await dismiss(this.deps, this.agent);
  }

  private async spawn(): Promise<Agent> {
    const { agent } = await this.deps.spawner.spawn(
      {
        ...this.request,
        source: COUNCIL_SOURCE,
        window: 'council',
        newWindow: false,
        permissionMode: 'dontAsk',
        readOnly: true,
        autoResume: false,
      },
      this.call,
    );
    const row = this.deps.registry.get(agent.id);
    if (!row) throw new GenieError('session_closed', 'It was killed as it started.');
    return row;
  }

  private async replyTo(turn: Turn): Promise<string> {
    const { turns, clock } = this.deps;
    const deadline = clock.now() + TURN_MINUTES * 60_000;
    for (;;) {
      try {
        const { status, reply, interrupted } = await turns.settled(
          turn,
          deadline - clock.now(),
          this.call.signal,
        );
        if (status === 'needs-you') throw new Error(needOf(turn.agent));
        if (interrupted) throw new Error('It was interrupted before it answered.');
        if (!reply?.trim()) throw new Error('It ended its turn without an answer.');
        return reply.trim();
      } catch (error) {
        if (!(error instanceof GenieError)) throw error;
        // On a busy machine the delivery may only be late, so keep waiting unless the message has `failed`.
        const isLate = error.code === 'prompt_stalled' && turn.message?.state !== 'failed';
        if (!isLate || clock.now() >= deadline) throw new Error(reasonOf(error, turn), { cause: error });
      }
    }
  }
}

/** Kills the agent. It never throws, so that one failure does not keep the other members from being removed. */
export async function dismiss(
  { registry, lifecycle, log }: CouncilMemberDependencies,
  agent: Agent,
): Promise<void> {
  await registry
    .exclusive(agent, (locked) => lifecycle.kill(locked))
    .catch((error: unknown) => log.error(`Could not remove ${agent.name}`, messageOf(error)));
}

function needOf(agent: Agent): string {
  const { reason, prompt } = viewOf(agent);
  const detail = oneLine(prompt?.text ?? '', DETAIL_WIDTH);
  if (reason === 'error') return `Its turn failed: ${detail}`;
  if (reason === 'limit' || reason === 'budget') return `It reached a ${reason}: ${detail}`;
  const remedy = reason === 'dialog' ? " (If that is about trusting the folder, run 'genie trust'.)" : '';
  return `It needed a person: ${detail}${remedy}`;
}

/**
 * Words the failure anew, because the error's own message suggests remedies for an agent
 * that is about to be removed.
 */
function reasonOf({ code }: GenieError, { agent, message }: Turn): string {
  if (code === 'timeout') return `It had not answered after ${TURN_MINUTES} minutes.`;
  if (code === 'prompt_stalled') return `The question did not reach it. ${message?.detail ?? ''}`.trim();
  return agent.statusDetail ?? 'It was stopped before it answered.';
}
