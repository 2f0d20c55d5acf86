import type { PermissionMode } from '../../protocol/agents';
import type { Environment } from '../support/programs';

export interface StoredLog {
  session: string;
  file: string;
}

/** `closing`: its user has left it, and the provider lets go of it shortly. */
export type Hold = 'open' | 'closing';

/** The conversations that a provider keeps for its user, whoever began them. */
export interface StoredConversations {
  /** Of every folder. Subagents' logs may be among them. */
  logs(env: Environment): StoredLog[];
  /** Matches the first line that names a folder, if the log is a subagent's. */
  subagentMark: RegExp;
  /** The conversation's latest permission mode; undefined if it is none that genie has a name for. */
  modeOf(file: string): Promise<PermissionMode | undefined>;
  /** Tells which sessions a living process has at this moment. `cwd` is where the session began. */
  holds(env: Environment): Promise<(session: string, cwd: string) => Hold | undefined>;
}
