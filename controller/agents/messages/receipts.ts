import { messageOf } from '../../../protocol/errors';
import type { AgentRegistry } from '../../state/agents/registry';
import type { Agent } from '../../entities/agent';
import type { Message } from '../../entities/message';
import type { LogFormat } from '../../domain/log-format';
import { providers } from '../../providers/providers';
import type { HookEvent } from '../../domain/provider-signals';
import type { EventBus } from '../../support/event-bus';
import type { Log } from '../../support/log';
import { LOG_START, readLog } from '../../domain/log-reader';
import { receiptMark } from '../../state/messages/envelope';
import type { Mailbox } from '../../state/messages/mailbox';

/** Whether the message reached the conversation. A provider also logs what it has merely queued. */
export async function isInTranscript({ provider, transcript }: Agent, message: Message): Promise<boolean> {
  const { logFormat } = providers[provider];
  if (!transcript || !logFormat) return false;
  const mark = receiptMark(message);
  for await (const { entries } of readLog(transcript, withEarlyPrompts(logFormat), LOG_START)) {
    if (entries.some(({ role, text, isNotice }) => role === 'user' && !isNotice && text.includes(mark)))
      return true;
  }
  return false;
}

/**
 * Counts a prompt from the first of its two log lines, because a process that is killed
 * between them still has the prompt once resumed.
 */
function withEarlyPrompts(format: LogFormat): LogFormat {
  return {
    ...format,
    parseLine(line) {
      const text = format.earlyPrompt?.(line);
      return text ? { entries: [{ role: 'user', timestamp: '', text }] } : format.parseLine(line);
    },
  };
}

/**
 * Marks mail delivered when the provider's prompt hook names it. That hook comes before the provider has kept
 * the prompt, so mail of a turn that never comes to a proper end is checked against the transcript.
 * Which mail that is stands in the agent's row, since the controller may die along with the turn.
 */
export class Receipts {
  private readonly closing = new AbortController();

  constructor(
    private readonly deps: { registry: AgentRegistry; mailbox: Mailbox; bus: EventBus; log: Log },
  ) {}

  async start(): Promise<void> {
    const { bus, registry } = this.deps;
    bus.subscribe((event) => {
      if (event.type === 'agent') void this.check(event.agent.id);
    }, this.closing.signal);
    await Promise.all(registry.all().map(({ id }) => this.check(id)));
  }

  close(): void {
    this.closing.abort();
  }

  /** Callers hold the agent's lock. */
  async onSignal(agent: Agent, signal: HookEvent): Promise<void> {
    if (signal.type !== 'prompt') return;
    const { mailbox } = this.deps;
    // A person may have submitted what was only pasted.
    const named = mailbox
      .openFor(agent)
      .filter((message) => message.sentToLaunch !== null && signal.text.includes(receiptMark(message)));
    for (const message of named) await mailbox.markDelivered(message);
  }

  private async check(agentId: string): Promise<void> {
    const { registry, log } = this.deps;
    try {
      const agent = registry.get(agentId) ?? (await registry.lookUp(agentId));
      if (agent && isInDoubt(agent)) await registry.exclusive(agent, () => this.audit(agent));
    } catch (error) {
      log.error(`Could not check the mail of ${agentId}`, messageOf(error));
    }
  }

  /** Does nothing unless a turn has ended unannounced. Callers hold the agent's lock. */
  async audit(agent: Agent): Promise<void> {
    const { mailbox, registry } = this.deps;
    if (!isInDoubt(agent)) return;
    for (const message of await mailbox.confirmed(agent, agent.progress.unkept ?? [])) {
      if (await isInTranscript(agent, message)) continue;
      if (agent.pane === null || agent.launch !== message.sentToLaunch) await mailbox.reopen(message);
      else
        await mailbox.fail(
          message,
          `Agent "${agent.name}" took it and then dropped it, as it does when a hook blocks a prompt.`,
        );
    }
    await registry.update(agent, { progress: { ...agent.progress, unkept: [] } });
  }
}

function isInDoubt({ progress: { turn, unkept = [] } }: Agent): boolean {
  return turn !== 'running' && unkept.length > 0;
}
