import type { EntityManager } from 'typeorm';
import { GenieError } from '../../../protocol/errors';
import type { Message } from '../../entities/message';
import type { Member } from './roster';

/** Makes a draft into mail that the host `to` has yet to take in. */
export function asOffer(draft: Message, from: string, to: Member): Message {
  const detail = `Waiting for the host ${to.name}${to.isOnline ? '' : ', which is offline'}.`;
  return Object.assign(draft, { host: to.name, offeredBy: from, detail });
}

/** A host may have been forgotten while the sender waited, and must not be until this transaction ends. */
export async function keepKnown(manager: EntityManager, host: string): Promise<void> {
  const known = await manager.query<unknown[]>('SELECT 1 FROM hosts WHERE name = $1 FOR KEY SHARE', [host]);
  if (known.length === 0)
    throw new GenieError('not_found', `The host "${host}" was just forgotten or renamed. Nothing was sent.`);
}
