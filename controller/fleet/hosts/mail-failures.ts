import { Any, Not, type EntityManager } from 'typeorm';
import { USER } from '../../../protocol/messages';
import { Message } from '../../entities/message';
import { failureNoticeId, OPEN_STATES } from '../../state/messages/mailbox';
import type { FleetContext } from './context';

function forgottenDetail(host: string): string {
  return `The host ${host} was forgotten before it confirmed the delivery.`;
}

/**
 * Fails the mail that waits for a forgotten host's agents. That host can no longer tell a
 * person whose mail it had taken in, so the host `heir` does.
 */
export async function failMailOf(db: EntityManager, host: string, heir: string): Promise<void> {
  await db.query(
    `UPDATE messages
     SET state = 'failed', detail = $2,
         offered_by = coalesce(offered_by, CASE WHEN sender_id IS NULL AND sender = $3 THEN $4 END)
     WHERE host = $1 AND state = ANY($5) AND recipient_id IS NOT NULL`,
    [host, forgottenDetail(host), USER, heir, OPEN_STATES],
  );
}

/** Tells this host's senders of their mail that failed on another. Each is told once, however often this runs. */
export async function reportFailures(fleet: FleetContext): Promise<void> {
  const { host, mailbox, projects, offering } = fleet;
  for (const message of await untoldFailures(fleet)) {
    // Skip mail whose `send` reports the refusal itself. Such a `send` deletes the row, perhaps after it was read here.
    if (offering.has(message.id) || !(await mailbox.find(message.id))) continue;
    const sites = await projects.sitesLike({ host: message.host ?? '', workspace: message.workspace });
    const workspace = sites.find((site) => site.host === host)?.workspace;
    if (workspace ?? message.senderId) await mailbox.tellSender(message, message.detail ?? '', workspace);
  }
}

/**
 * The failed mail whose senders have not been told. Its age is not limited, since mail can
 * wait for months before it fails.
 */
async function untoldFailures({ db: { manager }, host, registry }: FleetContext): Promise<Message[]> {
  const state = 'failed' as const;
  const senderId = Any(registry.all().map(({ id }) => id));
  const where = [
    { state, senderId, host: Not(host) },
    // This host itself was forgotten, and has come back.
    { state, senderId, detail: forgottenDetail(host) },
    // Mail that the other host never took in. Once it has taken in a person's mail, it reports a failure itself.
    { state, offeredBy: host },
  ];
  const select = { id: true };
  const failed = (await manager.find(Message, { where, select })).map(({ id }) => id);
  if (failed.length === 0) return [];
  const notices = await manager.find(Message, { where: { id: Any(failed.map(failureNoticeId)) }, select });
  const told = new Set(notices.map(({ id }) => id));
  const untold = failed.filter((id) => !told.has(failureNoticeId(id)));
  return manager.find(Message, { where: { id: Any(untold) }, order: { position: 'ASC' } });
}
