import { randomUUID } from 'node:crypto';
import type { AgentView } from '../../protocol/agents';
import { toGenieError } from '../../protocol/client';
import { pause } from '../../protocol/dial';
import type { Receipt } from '../../protocol/messages';
import type { Genie } from '../genie';
import { confirm, notify, withProgress, type Action } from '../ui/notify';
import { describeReceipt } from '../wording/reports';
import type { Run } from './command';
import { askAndSend } from './drafts';
import { pickAgent } from './pickers';

/** Most mail arrives sooner; only a longer wait needs explaining. */
const QUIET_WAIT_MS = 3000;
/** A controller that is on its way out refuses requests for a moment before its socket closes. */
const RETRY_MS = 500;

export const sendMessage: Run = async (genie, target) => {
  const agent = await pickAgent(genie, target, { title: 'Send Message' });
  if (agent) await writeTo(genie, agent);
};

/** Asks for a message and sends it. False if the user thought better of it. */
export async function writeTo(genie: Genie, agent: AgentView): Promise<boolean> {
  const request = genie.connection.from(agent.workspace);
  const sent = await askAndSend(
    agent.id,
    {
      title: `Message to ${agent.name}`,
      placeHolder: `What should ${agent.name} know or do?`,
      validateInput: (text) => (text.trim() ? undefined : 'Type a message.'),
    },
    (text) => request('messages/send', { requestId: randomUUID(), to: agent.id, text }),
  );
  if (!sent) return false;
  const receipt = await withProgress(
    `Sending to ${agent.name}…`,
    // It is stored by now: an error here would invite sending it twice.
    request('messages/wait', { id: sent.id, timeoutMs: QUIET_WAIT_MS }).catch(() => sent),
  );
  showReceipt(receipt, wayForward(genie.model.agent(agent.id)));
  if (receipt.state === 'queued' || receipt.state === 'sent') followDelivery(genie, agent, sent.id);
  return true;
}

/** Tells the user when the message has arrived or failed, however many controllers that takes. */
export function followDelivery({ connection, log }: Genie, agent: AgentView, id: string): void {
  const outcome = async (): Promise<Receipt> => {
    for (;;) {
      await connection.whenConnected();
      try {
        const receipt = await connection.from(agent.workspace)('messages/wait', { id });
        if (receipt.state === 'delivered' || receipt.state === 'failed') return receipt;
      } catch (error) {
        if (!toGenieError(error).code.startsWith('controller_')) throw error;
      }
      await pause(RETRY_MS);
    }
  };
  outcome().then(showReceipt, (error: unknown) => log.error(`Lost track of message ${id}`, error));
}

function showReceipt(receipt: Receipt, actions: Action[] = []): void {
  const text = describeReceipt(receipt);
  if (receipt.state === 'delivered') confirm(text);
  else if (receipt.state === 'failed') notify('error', text);
  else notify('info', text, ...actions);
}

function wayForward(agent: AgentView | undefined): Action[] {
  if (!agent) return [];
  return agent.status === 'running'
    ? [{ title: 'Open Terminal', command: 'genie.openTerminal', argument: agent.id }]
    : [{ title: 'Resume', command: 'genie.resume', argument: agent.id }];
}
