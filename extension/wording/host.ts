import { GenieError } from '../../protocol/errors';
import { hostLabel, type HostView, type Placed } from '../../protocol/hosts';
import { withoutIcons } from './inert';

/** `box` or `box (offline)` for what belongs to another host; else null. */
export function otherHostOf(subject: Placed | null | undefined): string | null {
  return subject?.remote ? hostLabel(subject) : null;
}

/** For what can only be opened where it is, such as `The terminal of engineer`. */
export function refuseIfRemote(subject: Placed | null | undefined, what: string, instead: string): void {
  if (!subject?.remote) return;
  throw new GenieError('on_other_host', `${what} is on the host ${subject.host ?? ''}. ${instead}`);
}

/** A row of a quick pick. */
export function hostItem(host: HostView): { label: string; description: string } {
  return {
    label: `$(${host.self ? 'vm' : 'server'}) ${withoutIcons(host.name)}`,
    description: describeHost(host),
  };
}

function describeHost({ self, state, acceptRemote, checkout, agents }: HostView): string {
  if (self) return 'this machine';
  if (state === 'offline') return 'offline';
  if (!acceptRemote) return 'takes no requests';
  return checkout === null ? 'has no checkout of this repository' : `${agents} running`;
}
