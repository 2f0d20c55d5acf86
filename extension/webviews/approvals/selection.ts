import type { PendingRequest } from '../contracts';

export interface Selection {
  request: PendingRequest;
  /** The user has decided it here, so the next one may follow by itself. */
  isDecidedHere: boolean;
  /** It was decided elsewhere while others waited. It stays until the user moves on, so no click meets another request. */
  isOver: boolean;
}

export function selecting(request: PendingRequest | undefined): Selection | null {
  return request ? { request, isDecidedHere: false, isOver: false } : null;
}

/** What to show now. A request that arrives never replaces the one that is shown. */
export function currentSelection(before: Selection | null, pending: PendingRequest[]): Selection | null {
  if (!before || pending.length === 0) return selecting(pending[0]);
  if (pending.some(({ approval }) => approval.id === before.request.approval.id)) return before;
  return before.isDecidedHere
    ? selecting(neighbour(before.request, pending, 1))
    : { ...before, isOver: true };
}

/** The next or previous one, going round. */
export function neighbour(
  { approval: from }: PendingRequest,
  pending: PendingRequest[],
  by: 1 | -1,
): PendingRequest | undefined {
  const index = pending.findIndex(({ approval }) => approval.id === from.id);
  if (index >= 0) return pending.at((index + by) % pending.length);
  return by > 0
    ? (pending.find(({ approval }) => approval.created_at >= from.created_at) ?? pending[0])
    : (pending.findLast(({ approval }) => approval.created_at <= from.created_at) ?? pending.at(-1));
}
