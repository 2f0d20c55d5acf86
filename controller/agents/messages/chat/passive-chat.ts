import type { AgentRegistry } from '../../../state/agents/registry';
import type { Agent } from '../../../entities/agent';
import type { Message } from '../../../entities/message';
import type { HookCall } from '../../../domain/hook-call';
import { enveloped, receiptMark } from '../../../state/messages/envelope';
import type { Mailbox } from '../../../state/messages/mailbox';
import { providers } from '../../../providers/providers';
import type { AwakeClock } from '../../../support/clock';
import { fileIncludes } from '../../../support/files';

/** Both providers cut a hook's longer text, or move it to a file. */
const MAX_BYTES = 8000;
/** Chat that the transcript does not show after this long never reached the provider. */
const RECEIPT_DEADLINE_MS = 30_000;

/** Delivers chat that wakes nobody: in the answer to a hook of a turn that runs anyway. The transcript confirms it. */
export class PassiveChat {
  private readonly handedAt = new WeakMap<Message, number>();

  constructor(private readonly deps: { registry: AgentRegistry; mailbox: Mailbox; clock: AwakeClock }) {}

  areDue(agent: Agent): boolean {
    return this.deps.mailbox.passiveChatFor(agent).length > 0;
  }

  /** Returns the hook's answer, if it can carry chat and there is some. */
  async onHook(agent: Agent, { payload, signal }: HookCall): Promise<unknown> {
    const { registry, mailbox, clock } = this.deps;
    if (!this.areDue(agent)) return undefined;
    return registry.exclusive(agent, async () => {
      for (const message of mailbox.passiveChatFor(agent))
        if (message.state === 'sent') await this.followUp(agent, message);
      const carry = providers[agent.provider].contextCarrier(payload);
      if (!carry || signal.aborted) return undefined;
      const texts: string[] = [];
      for (const message of mailbox.passiveChatFor(agent).filter(({ state }) => state === 'queued')) {
        const text = textOf(message);
        if (Buffer.byteLength([...texts, text].join('\n\n')) > MAX_BYTES) break;
        await mailbox.update(message, { state: 'sent', detail: null, sentToLaunch: agent.launch });
        this.handedAt.set(message, clock.now());
        texts.push(text);
      }
      return texts.length > 0 ? carry(texts.join('\n\n')) : undefined;
    });
  }

  private async followUp(agent: Agent, message: Message): Promise<void> {
    const { mailbox, clock } = this.deps;
    if (agent.transcript && (await fileIncludes(agent.transcript, receiptMark(message))))
      return mailbox.markDelivered(message);
    // An earlier controller may have handed it over a moment ago.
    const since = this.handedAt.get(message) ?? clock.now();
    this.handedAt.set(message, since);
    if (message.sentToLaunch !== agent.launch || clock.now() - since >= RECEIPT_DEADLINE_MS)
      await mailbox.update(message, { state: 'queued', sentToLaunch: null });
  }
}

function textOf(message: Message): string {
  const whole = enveloped(message);
  if (Buffer.byteLength(whole) <= MAX_BYTES) return whole;
  const beginning = Array.from(whole.slice(0, 1000)).slice(0, 500).join('');
  return `${beginning}…\n(It has ${message.body.length} characters. \`genie chat\` shows all of it.)`;
}
