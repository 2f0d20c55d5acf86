import { z } from 'zod';
import type { AgentView } from '../agents';
import type { ApprovalView } from '../approvals';
import type { MessageView } from '../messages';
import type { ProviderView } from '../providers';
import type { TeamStatus } from '../runs';
import type { TeamView } from '../teams';
import { environment, returning } from './define';

export interface TrustView {
  workspace: string;
  /** `changed`: trusted once, but its guarded values differ from those shown then. */
  state: 'trusted' | 'untrusted' | 'changed';
  /** What in the repository's files runs a command or widens permissions. */
  values: {
    file: string;
    key: string;
    value: string;
    /** An install command that genie has derived from the file, for want of `teams.setup`. */
    isDetected?: true;
  }[];
  /** A detected command is new. It does not run until trust is granted again, but the other values apply as before. */
  awaitsSetup?: true | undefined;
  /** The user has chosen to go without detected commands. */
  declinesSetup?: true;
  /** Names exactly these values; pass it to `trust/grant`. */
  fingerprint: string;
}

/** Whether trust covers the detected install commands. By default it does, unless the user has declined them. */
const setup = z.boolean().optional();

export interface Snapshot {
  workspace: string;
  /** The user's checkouts that hold its wishes: the caller's own, then the main one, which has the settings. */
  checkouts: string[];
  agents: AgentView[];
  teams: TeamView[];
  /** Where each of those teams stands with its wish. */
  runs: TeamStatus[];
  /** The pending ones. */
  approvals: ApprovalView[];
  /** Unread mail to the user. */
  mail: MessageView[];
}

export interface DoctorCheck {
  name: string;
  state: 'ok' | 'warning' | 'error';
  detail: string;
  remedy: string | null;
}

export const workspaceMethods = {
  'events/subscribe': returning<Snapshot>()(
    "Get the workspace's state; from then on its changes arrive as notifications on this connection.",
    {},
  ),
  'trust/show': returning<TrustView>()('Show whether the workspace is trusted, and what trust covers.', {
    setup,
    repo: z.string().optional(),
  }),
  'trust/grant': returning<TrustView>()('Trust the workspace.', {
    fingerprint: z.string().optional(),
    setup,
  }),
  'trust/revoke': returning<TrustView>()('Stop trusting the workspace.', {}),
  'providers/list': returning<ProviderView[]>()('List the providers, and say which are installed.', {
    env: environment,
  }),
  'doctor/sandbox': returning<{ enabled: boolean; obstacle: string | null }>()(
    'Say whether wishes run in a sandbox by default, and why none can start.',
    { env: environment },
  ),
  'doctor/check': returning<DoctorCheck[]>()('Check the tools, the database and the settings.', {
    env: environment,
  }),
};
