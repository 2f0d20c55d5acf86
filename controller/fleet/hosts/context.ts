import type { DataSource } from 'typeorm';
import type { Caller } from '../../../protocol/methods/define';
import type { ServiceHandlers } from '../../system/rpc/handlers';
import type { GeniePaths } from '../../../protocol/paths';
import type { Log } from '../../support/log';
import type { AwakeClock } from '../../support/clock';
import type { EventBus } from '../../support/event-bus';
import type { Store } from '../../system/store/store';
import type { AgentRegistry } from '../../state/agents/registry';
import type { Directory } from '../../state/agents/directory';
import type { Teams } from '../../state/teams/teams';
import type { Mailbox } from '../../state/messages/mailbox';
import type { ApprovalQueue } from '../../state/approvals/queue';
import type { AgentRules } from '../../agents/approvals/agent-rules';
import type { Rights } from '../../agents/approvals/rights';
import type { ApprovalDecisions } from '../../agents/approvals/decisions';
import type { PostOffice } from '../../agents/messages/post-office';
import type { Chat } from '../../agents/messages/chat/chat';
import type { StopAfterTurn } from '../../agents/supervision/stop-after-turn';
import type { WishSignals } from '../../work/wishes/signals';
import type { Forwarding } from './forwarding';
import type { FleetLink } from './link';
import type { Locator } from './locator';
import { Perspective } from './perspective';
import type { Projects, Site } from './projects';
import type { RemoteRows } from './remote-rows';
import type { Roster } from './roster';

/** What the fleet needs of this host. */
export interface FleetDependencies {
  host: string;
  paths: GeniePaths;
  log: Log;
  clock: AwakeClock;
  bus: EventBus;
  store: Store;
  registry: AgentRegistry;
  directory: Directory;
  teams: Teams;
  mailbox: Mailbox;
  queue: ApprovalQueue;
  rules: AgentRules;
  rights: Rights;
  decisions: ApprovalDecisions;
  postOffice: PostOffice;
  chat: Chat;
  stopAfterTurn: StopAfterTurn;
  wishSignals: WishSignals;
}

/** What the handlers that reach beyond this host work with. */
export interface FleetContext extends FleetDependencies {
  db: DataSource;
  link: FleetLink;
  roster: Roster;
  projects: Projects;
  rows: RemoteRows;
  locator: Locator;
  forwarding: Forwarding;
  /** This host's own. */
  handlers: ServiceHandlers;
  /** The same, with each routed method going to its subject's host. */
  routed: ServiceHandlers;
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
