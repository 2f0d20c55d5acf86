import type { PermissionMode, PromptMode, ProviderName } from '../../protocol/agents';
import type { HookPattern } from '../../protocol/metering';
import type { Agent, Choices } from '../entities/agent';
import type { Skill } from '../config/roles/skills';
import type { Environment } from '../support/programs';
import type { Screen } from '../tmux/types';
import type { LogFormat } from '../domain/log-format';
import type { SandboxPolicy } from '../domain/sandbox';
import type { ActionChange } from '../domain/action';
import type {
  AgentEvent,
  BudgetGate,
  CallReply,
  Dialog,
  Review,
  TurnFailure,
} from '../domain/provider-signals';
import type { ConversationCopier } from './conversation-copy';
import type { KeyAction } from './keystrokes';
import type { Limit, Surroundings } from './limits';
import type { SavedTrust } from './saved-trust';
import type { DialogSubject } from '../domain/dialog-subject';
import type { FileEdit } from '../domain/file-edit';
import type { ToolUse } from '../domain/tool-use';
import type { KeyStep, MenuAnswer, ScreenReading } from './screen-reading';
import type { StoredConversations } from './stored-conversations';
import type { TeamChannel } from './team-channel';

export interface LaunchRequest {
  agent: Agent;
  env: Environment;
  surroundings: Surroundings;
  /** Whether the agent has a conversation to go on with. */
  resumes: boolean;
  /** Who the agent is, for its system prompt. */
  identity: string;
  promptMode: PromptMode;
  /** To offer as slash commands, where the provider has those. */
  skills: Skill[];
  /** The private folder that the plan's files are written to. */
  folder: string;
  /** Where the files that are sent to it lie. It must be able to read them unasked. */
  attachments: string;
  /** The shell command that every hook runs; ` wait`, ` guard` or ` hold` may follow it. */
  hookCommand: string;
  /** For a provider that has a `bridge`. `command` is the user's `providers.<name>.acp`. */
  bridge: {
    shim: string;
    socket: string;
    budgetFile: string;
    newTranscript: string;
    command: string[] | undefined;
  };
  /** Its deny and ask rules, as they are now. */
  denyRules: string[];
  /** The `genie` shim, which serves MCP. */
  genie: string;
  trusted: boolean;
  /** What a sandboxed agent must be able to write besides its working folder. */
  writableFolders: string[];
  /** Set if its commands run in a sandbox of genie's choosing. */
  sandbox?: SandboxPolicy | undefined;
  /** The name of the agent's team in the provider's `teamChannel`. */
  nativeTeam?: string | null;
}

export interface LaunchPlan {
  /** What the pane runs in place of the provider's program. */
  program?: string;
  args: string[];
  /** Added to its environment. */
  env?: Environment | undefined;
  /** Text by path within the agent's private folder. */
  files: Record<string, string>;
  /** The conversation that the new process will be in, where that is known beforehand. */
  session: string | null;
}

/** A running agent and what its pane shows now. */
export interface PaneView {
  agent: Agent;
  env: Environment;
  screen: Screen;
  trusted: boolean;
}

/** A way to hand an agent text without pressing keys. */
export interface SideChannel {
  /** The model is told that a peer wrote it. */
  send(text: string): Promise<void>;
  sendAsUsers(text: string): Promise<void>;
  /** Whether the agent did not take this text as its user's, so that it must go another way. It may be pasted, tabs and all. */
  hasRefused(text: string): boolean;
  forgetRefusal(text: string): void;
  /** Has the tabs put back into this text, which is about to be pasted with images. */
  keepTabs(text: string): void;
}

/** Whether a prompt is in the conversation. One that is `unanswered` may have been taken back. */
export type PromptFate = 'kept' | 'unanswered' | 'missing';

/** Where a provider keeps its own files. */
export interface ProviderFiles {
  /** Names in a repository, or in one of its folders, that hold its settings. Changing them could widen an agent's rights. */
  settings: string[];
  /** The folder in a repository that holds skills. */
  skills?: string;
  /** The folders that hold its subagents, which serve as roles. */
  subagents?: { inRepository: string; ofUser(env: Partial<Environment>): string };
  /** The files and folders that hold its user's login. */
  credentials?(env: Environment): string[];
  /** Where a person finds its transcripts by default, unless genie writes them. */
  transcripts?: string;
}

/** A model of the provider's own that answers requests for permission in a person's place. */
export interface Reviewer {
  /** For the audit trail. */
  name: string;
  isOn(agent: Agent): Promise<boolean>;
  /** Of a call that was asked for at `since`; null while no review of it is known. */
  reviewOf(agent: Agent, call: ToolUse, since: Date): Promise<Review | null>;
}

/** Everything that differs between providers. A provider leaves out what it lacks. */
export interface Provider {
  readonly name: ProviderName;
  readonly label: string;
  /** False for a shell: it has no conversation to resume, is never suspended, and confirms no mail. */
  readonly converses: boolean;
  /** The remedy when its program is missing. */
  readonly installHint: string;
  /** The semver range that the tests cover. */
  readonly testedVersions?: string;

  /** Set if it speaks the Agent Client Protocol, to a bridge in its pane. */
  readonly bridge?: { seesEveryCall: boolean };
  /** It may use tokens that it never tells of, and tells of the others late. */
  readonly usageIsLowerBound?: true;

  readonly files?: ProviderFiles;
  /** How to read its transcripts. */
  readonly logFormat?: LogFormat;
  /** Without it, a conversation can't go on from an earlier point. */
  readonly copier?: ConversationCopier;
  readonly stored?: StoredConversations;
  readonly teamChannel?: TeamChannel;
  readonly reviewer?: Reviewer;
  readonly savedTrust?: SavedTrust;

  readonly modes: readonly PermissionMode[];
  /** Every tool call passes its hooks, under the names that a role's `tools` use. */
  readonly limitsTools?: true;
  /** In characters, where it has a limit below genie's own. */
  readonly maxPromptLength?: number;
  /** Its permission dialog shows while the hook waits, so that either can carry the answer. */
  readonly showsDialogDuringHook?: true;

  /** Tells its model what is particular to its sandbox. Without it, it has none. */
  readonly sandboxNote?: string;
  /** Its own flags that would replace genie's sandbox. */
  readonly sandboxFlags?: RegExp;
  /** The answer to a hook about a sandboxed agent's call, where the sandbox decides it. */
  sandboxAnswer?(payload: unknown, call: ToolUse, policy: SandboxPolicy): unknown;

  /** Tells its model how genie's verbs are used. */
  readonly verbsNote?: string;
  /** Words each `genie …` in backticks as its model must use it. */
  spellVerbs?(text: string): string;
  /** Where its user keeps skills. */
  skillFolders?(agent: Agent, env: Environment): string[];

  defaultCommand(env: Environment): string;
  /** Whether a variable ties a process to a running agent of this kind, so that no other agent may inherit it. */
  isSessionMarker?(variable: string): boolean;
  /** Resumes the agent's conversation if it has one, else starts one. Throws if genie's hooks are known not to run. */
  planLaunch(request: LaunchRequest): LaunchPlan | Promise<LaunchPlan>;
  /** The user's arguments without those that would overrule these choices. */
  argsWithout?(choices: Choices, extraArgs: string[]): string[];
  /** The user's arguments without those that choose a conversation, a first prompt or a folder. */
  argsForFork?(extraArgs: string[]): string[];
  /** The rules in its own settings that keep it from files and commands, in the words of genie's rules. */
  denyRules?(surroundings: Omit<Surroundings, 'program'>): string[];
  /** Its settings that get in genie's way. */
  readonly findLimits?: (surroundings: Surroundings) => Promise<Limit[]>;
  /**
   * Asks its program what keeps a launch's hooks from running, given the text of that launch's `UNPROVEN_HOOKS`.
   * Left out where a start-up hook empties that file.
   */
  readonly checkHooks?: (surroundings: Surroundings, launched: string) => Promise<Limit[]>;
  /** A file of the plan that is gone once the agent has genie's tools, where it would take a prompt before that. */
  readonly toolsPendingFile?: string;

  readHook(payload: unknown): AgentEvent[];
  /** What a call is about to do to files, where that can be foreseen. */
  editsOf?(call: ToolUse): FileEdit[];
  readAction?(payload: unknown): ActionChange | undefined;
  /** Its hook can't open a dialog about a doubted call, so genie asks while the hook waits. */
  readonly waitsOnDoubt?: boolean;
  /** The JSON that a hook prints to give this reply to that payload. */
  readonly hookOutput?: (reply: CallReply, payload: unknown) => unknown;
  /** Makes the answer with which this hook adds text to the agent's running turn; null where it can't. */
  contextCarrier?(payload: unknown): ((text: string) => unknown) | null;
  /** Null unless this hook stands between a response and the next model request. */
  budgetGateOf?(payload: unknown): BudgetGate | null;
  /** The hooks after which it may ask its model. Under a budget, they wait for a controller. */
  readonly meteredHooks?: HookPattern[];
  /** Whether subagents are at work that neither its hooks nor its screen report. */
  hasSilentSubagents?(agent: Agent): Promise<boolean>;
  /** Why a turn failed that ended without a hook. */
  silentFailure?(agent: Agent): Promise<TurnFailure | null>;
  /** When the usage limit that ended a turn is over; null if this failure does not tell. */
  limitReset?(agent: Agent, failure: TurnFailure): Promise<Date | null>;

  observe(view: PaneView): ScreenReading;
  /** The whole plan, if this is the dialog that asks to approve one. */
  planIn?(agent: Agent, dialog: Dialog): Promise<DialogSubject | undefined>;
  /** The part of the screen that changes only while a command prints. */
  commandOutput(screen: Screen): string;
  /** The keys that its user has for an action, as tmux takes them; null if there are none that it can send. */
  keysFor?(action: KeyAction, agent: Agent, env: Environment): string[] | null;
  /** The keys that end its subagents, when pressed again while the screen `asksToEndSubagents`. */
  keysToEndSubagents?(agent: Agent, env: Environment): string[] | null;
  /** The keys that give this answer; null where the dialog takes no such answer. */
  answerSteps?(dialog: Dialog, answer: MenuAnswer): KeyStep[] | null;
  /** Whether the dialog only asks to submit the answers just given, with its first option. */
  readonly isReviewPage?: (dialog: Dialog) => boolean;

  /** Where a tool call's processes outlive an interruption: the `NAME=value` in their environment. */
  markerOfCall?(id: string): string;
  /** What became of the logged prompt that holds `mark`, where an interruption can take one back. */
  fateOfPrompt?(transcript: string, mark: string): Promise<PromptFate>;
  /** The text to paste so that it is submitted as it is. */
  forPaste?(text: string): string;
  /** Whether pasting would change this text's content. */
  isChangedByPaste?(text: string): boolean;
  /** Null until the agent's process offers it. `folder` is the agent's private one. */
  sideChannel?(agent: Agent, env: Environment, folder: string): SideChannel | null;
}
