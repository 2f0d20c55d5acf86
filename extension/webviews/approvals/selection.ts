import type { PendingRequest } from '../contracts';

export interface Selection {
  request: PendingRequest;
  /** The user's own answer. Only once the controller has taken it may the next request follow by itself. */
  answer: 'none' | 'sent' | 'taken';
  /** Why their last answer failed. */
  failure: string | null;
  /** It was decided elsewhere. It stays until the user moves on, so that no key or click meets another request. */
  isOver: boolean;
}

export function selecting(request: PendingRequest | undefined): Selection | null {
  return request ? { request, answer: 'none', failure: null, isOver: false } : null;
}

/** What to show now. A request that arrives never replaces the one that is shown. */
export function currentSelection(before: Selection | null, pending: PendingRequest[]): Selection | null {
  if (!before) return selecting(pending[0]);
  const request = pending.find(({ approval }) => approval.id === before.request.approval.id);
  if (request) return { ...before, request, isOver: false };
  if (before.answer === 'taken') return selecting(neighbour(before.request, pending, 1));
  return { ...before, isOver: before.answer === 'none' };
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
