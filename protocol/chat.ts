import type { Receipt } from './messages';

export interface ChatLine {
  id: string;
  /** Grows from line to line, with gaps. */
  position: number;
  team: string;
  from: string;
  body: string;
  createdAt: string;
}

/** Whom a message is for: an agent, or `team: ada, bob`. */
export function addresseesOf({ to, recipients = [] }: Receipt): string {
  return recipients.length > 0 ? `${to}: ${recipients.join(', ')}` : to;
}

export function describeStopped(names: string[]): string {
  return `${names.join(', ')} ${names.length === 1 ? 'is stopped, and gets' : 'are stopped, and get'} it only once resumed.`;
}
