/** On what belongs to another host: whether that host is heard from. What an offline one shows is its last word. */
export type Presence = 'online' | 'offline';

/** An agent, a team, a status or an approval, as far as its host goes. */
export interface Placed {
  host?: string;
  remote?: Presence;
}

export interface HostView {
  name: string;
  state: Presence;
  /** Whether it is the host that was asked. */
  self: boolean;
  acceptRemote: boolean;
  version: string;
  /** By the database's clock. */
  lastSeen: string;
  /** How many of its agents are running, in all its workspaces. */
  agents: number;
  /** Its checkout of the caller's project. */
  checkout: string | null;
}

/** How to name another host's agent or team where the name alone could mean one of this host's. */
export function atHost(name: string, host: string): string {
  return `${name}@${host}`;
}

/** ` on box` for what belongs to another host, else nothing. */
export function onHost({ host, remote }: Placed): string {
  return remote ? ` on ${host ?? ''}` : '';
}

/** `box`, or `box (offline)`. */
export function hostLabel({ host = '', remote }: Placed): string {
  return remote === 'offline' ? `${host} (offline)` : host;
}

/** What to type for this agent or team on the host that was asked. */
export function referenceTo({
  name,
  host,
  remote,
}: {
  name: string;
  host: string;
  remote?: Presence;
}): string {
  return remote ? atHost(name, host) : name;
}
