import { messageOf } from '../../protocol/errors';
import type { AgentRegistry } from '../agents/registry';
import type { Agent } from '../entities/agent';
import type { Message } from '../entities/message';
import { providers } from '../providers/providers';
import type { Signal } from '../providers/signals';
import type { EventBus } from '../support/event-bus';
import type { Log } from '../support/log';
import { LOG_START, readLog } from '../transcripts/reader';
import { receiptMark } from './envelope';
import type { Mailbox } from './mailbox';

/** Whether the message reached the conversation. A provider also logs what it has merely queued. */
export async function isInTranscript({ provider, transcript }: Agent, message: Message): Promise<boolean> {
  const { logFormat } = providers[provider];
  if (!transcript || !logFormat) return false;
  const mark = receiptMark(message);
  for await (const { entries } of readLog(transcript, logFormat, LOG_START)) {
    if (entries.some(({ role, text, isNotice }) => role === 'user' && !isNotice && text.includes(mark)))
      return true;
  }
  return false;
}

/**
 * Marks mail delivered when the provider's prompt hook names it. That hook comes before the provider has kept
 * the prompt, so mail of a turn that never comes to a proper end is checked against the transcript.
 */
export class Receipts {
  private readonly ofOpenTurn = new Map<string, { agent: Agent; messages: Message[] }>();

  constructor(private readonly deps: { registry: AgentRegistry; mailbox: Mailbox; bus: EventBus; log: Log }) {
    deps.bus.subscribe((event) => {
      const agent = event.type === 'agent' ? this.ofOpenTurn.get(event.agent.id)?.agent : undefined;
      if (!agent || agent.progress.turn === 'running') return;
      deps.registry
        .exclusive(agent, () => this.audit(agent))
        .catch((error: unknown) =>
          deps.log.error(`Could not check the mail of ${agent.name}`, messageOf(error)),
        );
    });
  }

  /** Callers hold the agent's lock. */
  async onSignal(agent: Agent, signal: Signal): Promise<void> {
    if (signal.type === 'turn-ended' || signal.type === 'turn-failed') this.ofOpenTurn.delete(agent.id);
    if (signal.type !== 'prompt') return;
    const { mailbox } = this.deps;
    // A person may have submitted what was only pasted.
    const named = mailbox
      .openFor(agent)
      .filter((message) => message.sentToLaunch !== null && signal.text.includes(receiptMark(message)));
    this.ofOpenTurn.set(agent.id, {
      agent,
      messages: [...(this.ofOpenTurn.get(agent.id)?.messages ?? []), ...named],
    });
    for (const message of named) await mailbox.markDelivered(message);
  }

  private async audit(agent: Agent): Promise<void> {
    const { mailbox } = this.deps;
    const messages = this.ofOpenTurn.get(agent.id)?.messages ?? [];
    this.ofOpenTurn.delete(agent.id);
    for (const message of messages) {
      if (await isInTranscript(agent, message)) continue;
      if (agent.pane === null || agent.launch !== message.sentToLaunch) await mailbox.reopen(message);
      else
        await mailbox.fail(
          message,
          `Agent "${agent.name}" took it and then dropped it, as it does when a hook blocks a prompt.`,
        );
    }
  }
}
