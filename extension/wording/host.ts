import { GenieError } from '../../protocol/errors';
import { hostLabel, type Placed } from '../../protocol/hosts';

/** `box` or `box (offline)` for what belongs to another host; else null. */
export function otherHostOf(subject: Placed | null | undefined): string | null {
  return subject?.remote ? hostLabel(subject) : null;
}

/** For what can only be opened where it is, such as `The terminal of engineer`. */
export function refuseIfRemote(subject: Placed | null | undefined, what: string, instead: string): void {
  if (!subject?.remote) return;
  throw new GenieError('on_other_host', `${what} is on the host ${subject.host ?? ''}. ${instead}`);
}
