// What the controller, a bridge and an agent's gate say to each other.
// A bridge outlives upgrades, so whatever is added here must be optional.
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import type { PermissionMode } from '../../../protocol/agents';
import type { Entry } from '../../../protocol/transcripts';
import type { UsageRecord } from '../../domain/log-format';
import type { Dialog, TurnFailure } from '../../domain/provider-signals';
import type { SandboxPolicy } from '../../domain/sandbox';
import type { ToolUse } from '../../domain/tool-use';

/** How an agent departs from the others within the protocol. */
export interface Dialect {
  /**
   * How genie gets to see each call. With a `gate`, a plugin puts it to the bridge, and the agent's own configuration
   * has its say afterwards. With `policy`, the agent asks about each. With `none`, it asks about what it likes.
   */
  guard: 'gate' | 'policy' | 'none';
  /** When its gate shows that it is in place. */
  proof?: 'at-start' | 'each-prompt';
  /** What it prints as it exits at start-up, because another of its kind was setting up their shared files. */
  lostRace?: string[];
  /** Genie's names for the tools that its gate or its record reports. */
  tools?: Record<string, string>;
  /** What stands between an MCP server's name and its tool's. */
  mcpSeparator?: string;
  /** A call's title is its command, and no description of it. */
  isCommandInTitle?: true;
  /** The arguments of a call are only in its own record of the conversation. */
  recordsCalls?: true;
  /** What the `usage` in a prompt's reply covers. With `response`, its plugin or its events report each one instead. */
  usage: 'turn' | 'response';
  /** Each `usage_update` holds the tokens of one request. */
  updatesCountRequests?: true;
  /** It puts its own errors and remarks among the model's words, after `Error: ` and `Info: `. */
  speaksAsModel?: true;
  /** Slash commands that it takes, but does not list. */
  unlistedCommands?: string[];
  /** It forgets a prompt that is cancelled before the model has called a tool. */
  dropsCancelledPrompt?: true;
  /** Its shell can't be chosen, so for a sandbox its gate changes each command. */
  wrapsCommands?: true;
}

export interface BridgeSandbox {
  policy: SandboxPolicy;
  /** Runs a command inside. */
  shell: string;
  /** The agent's own folder, in which it keeps long outputs for the model to read. */
  outputs: string;
}

/** All that a bridge is started with. */
export interface BridgeSpec extends Dialect {
  label: string;
  /** A sentence that says how to sign in. */
  signIn: string;
  argv: string[];
  /** Variables for the agent's program alone. */
  env?: Record<string, string> | undefined;
  sandbox?: BridgeSandbox | undefined;
  /** Files that its set-up has made in the checkout, to remove at the end. */
  leftovers?: string[] | undefined;
  cwd: string;
  folder: string;
  /** The folder of the files that are sent to it. */
  attachments: string;
  socket: string;
  hookCommand: string;
  genie: string;
  genieTools: string[];
  /** To offer as slash commands. */
  skills: { name: string; text: string }[];
  /** Exists while the agent is under a budget. */
  budgetFile: string;
  transcript: string;
  /** The conversation to load. */
  session: string | null;
  /** Goes with the first prompt, for an agent that has no other way to take it. */
  identity: string | null;
  model: string | null;
  /** The model is chosen through the protocol, and not by a flag. */
  setsModel: boolean;
  /** `own` leaves it to the agent's configuration what needs a person. */
  mode: PermissionMode | 'own';
  isReadOnly: boolean;
  /** The user's own policy asks before files are read. */
  asksAboutReads: boolean;
}

/** In the agent's folder: a gate that is in place makes this file. */
export const GATE_PROOF = 'gate-proof';

/** A sandboxed agent's command that holds this asks to run outside. */
export const LEAVE_MARK = '# genie:outside-sandbox';
/** In the agent's folder: a file for each command that may run outside. */
export const PASSES = 'passes';

export interface BridgeState {
  state: 'booting' | 'resting' | 'busy' | 'waiting';
  dialog: Dialog | null;
  hasDraft: boolean;
  background?: boolean;
  /** Why the agent can't be used. */
  unfit: string | null;
}

export interface GateCall {
  tool: string;
  input: unknown;
  id?: string | undefined;
  cwd?: string | undefined;
}

/** `command` is what must run in place of the call's own. */
export type Verdict =
  { isAllowed: true; command?: string | undefined } | { isAllowed: false; message: string };

export interface BridgeRequests {
  observe: { params: object; result: BridgeState };
  /** `images` are paths. */
  prompt: { params: { text: string; images?: string[] | undefined }; result: null };
  /** False if that dialog is no longer open. */
  answer: { params: { dialog: string; index: number }; result: boolean };
  interrupt: { params: object; result: null };
  call: { params: GateCall; result: Verdict };
  /** A question of the agent's own. Null if it is the conversation's, and so comes by the protocol too. */
  question: { params: GateCall & { session: string }; result: Verdict | null };
  /** The agent waits this long before it repeats a request that has failed. */
  retry: { params: { message: string; inMs: number }; result: null };
  usage: { params: Omit<UsageRecord, 'timestamp'>; result: null };
}

/** One request to a connection: a line of JSON goes in, and the answer comes back as the connection ends. */
export async function askBridge<Type extends keyof BridgeRequests>(
  socket: string,
  type: Type,
  params: BridgeRequests[Type]['params'],
  signal?: AbortSignal,
): Promise<BridgeRequests[Type]['result']> {
  const link = connect({ path: socket, ...(signal && { signal }) });
  link.write(`${JSON.stringify({ type, params })}\n`);
  return JSON.parse(await text(link)) as BridgeRequests[Type]['result'];
}

/** What a bridge tells the controller, through the hook shim. */
export type BridgeReport =
  | { acp: 'conversation'; session: string; transcript: string; model: string | null }
  /** With `isOwn`, the agent has begun the turn by itself. */
  | { acp: 'prompt'; text: string; turn: string; isOwn?: true | undefined }
  /** The model is about to be asked, or a call to run after which it will be. */
  | { acp: 'spending' }
  | { acp: 'call'; id: string; call: ToolUse }
  | { acp: 'permission'; call: ToolUse }
  /** The dialog of that request was answered. */
  | { acp: 'answered'; call: ToolUse; isAllowed: boolean }
  | { acp: 'call-ended'; id: string }
  | { acp: 'turn-ended'; turn: string; interrupted: boolean; reply: string | null; background?: boolean }
  | { acp: 'turn-failed'; failure: TurnFailure };

/** A line of the transcript that a bridge writes. */
export type LogLine = { acp: 'entry'; entry: Entry } | { acp: 'usage'; usage: UsageRecord };
