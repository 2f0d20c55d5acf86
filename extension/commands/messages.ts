import type { AgentView } from '../../protocol/agents';
import { toGenieError } from '../../protocol/client';
import { pause } from '../../protocol/dial';
import type { Receipt } from '../../protocol/messages';
import { isOutage } from '../connection/state';
import type { Genie } from '../genie';
import { confirm, notify, withProgress, type Action } from '../ui/notify';
import { describeReceipt } from '../wording/reports';
import type { Run } from './command';
import { writeAndSend } from './drafts';
import { pickRecipient } from './recipients';
import { reviseInstead } from './revision';

/** Most mail arrives sooner; only a longer wait needs explaining. */
const QUIET_WAIT_MS = 3000;
/** A controller that is on its way out refuses requests for a moment before its socket closes. */
const RETRY_MS = 500;

type Recipient = Pick<AgentView, 'id' | 'name' | 'workspace'>;

export const sendMessage: Run = async (genie, target) => {
  const agent = await pickRecipient(genie, target, 'Send Message');
  if (agent) await writeTo(genie, agent);
};

/** Asks for a message and sends it. False if the user thought better of it. */
export function writeTo(genie: Genie, agent: AgentView): Promise<boolean> {
  return compose(genie, agent, { to: agent.id });
}

/** `writeTo` for an agent or a team. */
export async function compose(
  genie: Genie,
  recipient: Recipient,
  address: { to: string; team?: string },
): Promise<boolean> {
  const { id, name, workspace } = recipient;
  const request = genie.connection.from(workspace);
  const sent = await writeAndSend(
    genie,
    id,
    {
      title: `Message to ${name}`,
      placeHolder: `What should ${name} know or do?`,
      ifEmpty: 'Type a message.',
    },
    (text, requestId) =>
      request('messages/send', { requestId, ...address, text }).catch((error: unknown) =>
        reviseInstead(error, request, address.team ?? '', { text, requestId }),
      ),
  );
  if (sent) await reportDelivery(genie, recipient, sent);
  return sent !== undefined;
}

/** Confirms a message that has been stored, or says what it waits for. */
export async function reportDelivery(genie: Genie, recipient: Recipient, sent: Receipt): Promise<void> {
  const { id, name, workspace } = recipient;
  const request = genie.connection.from(workspace);
  const receipt = await withProgress(
    `Sending to ${name}…`,
    // It is stored by now: an error here would invite sending it twice.
    request('messages/wait', { id: sent.id, timeoutMs: QUIET_WAIT_MS }).catch(() => sent),
  );
  showReceipt(receipt, wayForward(genie.model.agent(id)));
  if (receipt.state === 'queued' || receipt.state === 'sent') followDelivery(genie, recipient, sent.id);
}

/** Tells the user when the message has arrived or failed, however many controllers that takes. */
export function followDelivery({ connection, log }: Genie, { workspace }: Recipient, id: string): void {
  const outcome = async (): Promise<Receipt> => {
    for (;;) {
      await connection.whenConnected();
      try {
        const receipt = await connection.from(workspace)('messages/wait', { id });
        if (receipt.state === 'delivered' || receipt.state === 'failed') return receipt;
      } catch (error) {
        if (!isOutage(toGenieError(error))) throw error;
      }
      await pause(RETRY_MS);
    }
  };
  outcome().then(showReceipt, (error: unknown) => log.error(`Lost track of message ${id}`, error));
}

function showReceipt(receipt: Receipt, actions: Action[] = []): void {
  const text = describeReceipt(receipt);
  if (receipt.state === 'delivered' && receipt.detail) notify('warning', receipt.detail);
  else if (receipt.state === 'delivered') confirm(text);
  else if (receipt.state === 'failed') notify('error', text);
  else notify('info', text, ...actions);
}

function wayForward(agent: AgentView | undefined): Action[] {
  if (!agent) return [];
  return agent.status === 'running'
    ? [{ title: 'Open Terminal', command: 'genie.openTerminal', argument: agent.id }]
    : [{ title: 'Resume', command: 'genie.resume', argument: agent.id }];
}
