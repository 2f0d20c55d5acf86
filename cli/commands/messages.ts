import path from 'node:path';
import { addresseesOf, describeStopped } from '../../protocol/chat';
import { GenieError } from '../../protocol/errors';
import type { Receipt } from '../../protocol/messages';
import { collect, optionalText, positiveInteger } from '../arguments';
import { command, type Family } from '../command';
import { newRequestId, type Session } from '../session';

interface Flags {
  to?: string;
  team?: string;
  now?: boolean;
  file?: string[];
  wait?: boolean;
  timeout?: number;
}

const DEFAULT_TIMEOUT_MS = 300_000;
/** Most mail arrives sooner; only a longer wait needs explaining. */
const QUIET_WAIT_MS = 1000;
const VERBS = { queued: 'Queued for', sent: 'Sent to', delivered: 'Delivered to' };

export const register: Family = (program, session) => {
  const send = command(
    program,
    'send',
    "send a message to an agent, or to a team's chat",
    'send "Please add a test" --to engineer --wait',
    'send "The API has moved" --to team --team auth-fix',
    'send "Stop, wrong file" --to engineer --now',
    'send "It should look like this" --to engineer --file mockup.png',
    'send - --to reviewer < notes.md',
  )
    .argument('[text]', 'the message, which --file makes optional; - reads it from standard input')
    .option(
      '--to <agent>',
      "an agent, team for its chat, or user for the person (default: the calling agent's lead)",
    )
    .option('--team <team>', 'look for the recipient in this team first')
    .option('--now', "interrupt the agent's turn, and go ahead of its other mail")
    .option('--file <path>', 'attach a file, an image as an image; may be repeated', collect)
    .option('--wait', 'wait until the provider confirms that it arrived')
    .option('--timeout <ms>', `how long --wait waits (default: ${DEFAULT_TIMEOUT_MS})`, positiveInteger)
    .action(async (given: string | undefined, { to, team, now, file, wait, timeout }: Flags) => {
      if (given === undefined && !file) send.error("missing required argument 'text'");
      if (timeout !== undefined && !wait) send.error('--timeout needs --wait');
      const text = await optionalText(given);
      const files = file?.map((one) => path.resolve(one));
      let receipt = await session.request('messages/send', {
        requestId: newRequestId(),
        text,
        to,
        team,
        now,
        files,
      });
      // Chat that wakes nobody may be read hours later.
      if (wait && receipt.wakes !== false)
        receipt = await delivery(session, receipt, timeout ?? DEFAULT_TIMEOUT_MS);
      if (receipt.state === 'failed') {
        const why = receipt.detail ?? 'no reason was recorded';
        throw new GenieError('delivery_failed', `The message did not reach ${receipt.to}: ${why}`, {
          ...receipt,
        });
      }
      if (receipt.state === 'queued' && receipt.detail) session.out.note(queuedNote(receipt.detail));
      if (receipt.state === 'delivered' && receipt.detail) session.out.warn(receipt.detail);
      if (receipt.stopped?.length) session.out.warn(describeStopped(receipt.stopped));
      const outcome =
        receipt.recipients?.length === 0
          ? 'Reached nobody'
          : `${VERBS[receipt.state]} ${addresseesOf(receipt)}`;
      const line = `${outcome} (message ${receipt.id}).`;
      session.out.result({ ok: true, ...receipt }, () => [line]);
    });
};

function queuedNote(detail: string): string {
  return `Queued: ${detail}`;
}

/** Waits until the message is delivered or has failed. */
async function delivery(session: Session, sent: Receipt, timeoutMs: number): Promise<Receipt> {
  let left = timeoutMs;
  let receipt = sent;
  let explained: string | null = null;
  while (receipt.state === 'queued' || receipt.state === 'sent') {
    if (left <= 0) {
      throw new GenieError(
        'timeout',
        `The message to ${receipt.to} is still ${receipt.state} after ${timeoutMs} ms. It stays on its way, so don't send it again.`,
        { ...receipt },
      );
    }
    const askedAt = Date.now();
    receipt = await session.request('messages/wait', {
      id: sent.id,
      timeoutMs: Math.min(left, QUIET_WAIT_MS),
    });
    // A much longer wait than was asked for means that the machine slept.
    left -= Math.min(Date.now() - askedAt, 3 * QUIET_WAIT_MS);
    if (receipt.state === 'queued' && receipt.detail && receipt.detail !== explained) {
      explained = receipt.detail;
      session.out.note(queuedNote(explained));
    }
  }
  return receipt;
}
