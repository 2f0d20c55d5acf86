import type { DataSource } from 'typeorm';
import type { Caller } from '../../protocol/methods/define';
import type { SubjectHandlers } from '../rpc/handlers';
import type { Subjects } from '../subjects';
import type { Forwarding } from './forwarding';
import type { Link } from './link';
import type { Locator } from './locator';
import { Perspective } from './perspective';
import type { Projects, Site } from './projects';
import type { RemoteRows } from './remote-rows';
import type { Roster } from './roster';

/** What the handlers that reach beyond this host work with. */
export interface FleetContext extends Subjects {
  db: DataSource;
  link: Link;
  roster: Roster;
  projects: Projects;
  rows: RemoteRows;
  locator: Locator;
  forwarding: Forwarding;
  /** This host's own. */
  handlers: SubjectHandlers;
  /** The same, with each routed method going to its subject's host. */
  routed: SubjectHandlers;
  /** The ids of the mail whose senders still wait, and so hear of a refusal themselves. */
  offering: Set<string>;
  acceptsRemote: () => boolean;
}

/** The caller's project on the other hosts, with their presence as it is now. */
export async function outlookOf(
  { directory, projects, roster }: FleetContext,
  caller: Caller,
): Promise<{ workspace: string; sites: Site[]; view: Perspective }> {
  const workspace = await directory.workspaceOf(caller);
  const [sites] = await Promise.all([projects.sitesOf(workspace), roster.refresh()]);
  return { workspace, sites, view: new Perspective(roster, caller.kind, workspace) };
}
