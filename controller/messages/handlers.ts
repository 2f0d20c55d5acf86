import { GenieError } from '../../protocol/errors';
import type { Receipt } from '../../protocol/messages';
import { refuseIfKilled, type Directory } from '../agents/directory';
import { checkMail, LEAD_ROLE } from '../agents/rights';
import type { HandlersOf } from '../rpc/handlers';
import type { AwakeClock } from '../support/clock';
import type { EventBus } from '../support/event-bus';
import type { Courier } from './courier';
import { checkBody } from './envelope';
import { isOpen, receiptOf, type Mailbox } from './mailbox';

export interface MessageHandlerDependencies {
  directory: Directory;
  mailbox: Mailbox;
  courier: Courier;
  bus: EventBus;
  clock: AwakeClock;
}

export function messageHandlers(deps: MessageHandlerDependencies): HandlersOf<'messages'> {
  const { directory, mailbox, courier, bus, clock } = deps;

  async function receiptFor(id: string): Promise<Receipt> {
    const message = await mailbox.find(id);
    if (message) return receiptOf(message);
    throw new GenieError(
      'not_found',
      `There is no message ${id}. Use the id that 'genie send --json' prints.`,
    );
  }

  return {
    async 'messages/send'({ requestId, text, to, team }, { caller }) {
      checkBody(text);
      const sender = directory.agentOf(caller);
      if (to === undefined && (await directory.scopeOf(caller, team)).team === null) {
        throw new GenieError('usage', 'Say who gets it: --to <agent>, or --team <name> for its lead.');
      }
      const recipient = await directory.find(caller, { agent: to ?? LEAD_ROLE, team });
      refuseIfKilled(recipient);
      if (sender) checkMail(recipient);
      const message = await mailbox.post({
        id: requestId,
        from: sender ?? 'user',
        to: recipient,
        body: text,
      });
      await courier.deliverTo(recipient.id);
      return receiptOf(message);
    },

    async 'messages/wait'({ id, timeoutMs }, { signal }) {
      const finished = new AbortController();
      const finish = (): void => finished.abort();
      const ended = new Promise((resolve) => finished.signal.addEventListener('abort', resolve));
      const cancelTimeout = timeoutMs === undefined ? undefined : clock.after(timeoutMs, finish);
      signal.addEventListener('abort', finish, { signal: finished.signal });
      // Listening starts before the first read, so no change falls between them.
      bus.subscribe((event) => {
        if (event.type === 'message' && event.message.id === id && !isOpen(event.message)) finish();
      }, finished.signal);
      try {
        if (isOpen(await receiptFor(id))) await ended;
        return await receiptFor(id);
      } finally {
        cancelTimeout?.();
        finish();
      }
    },
  };
}
