import type { AttachCommand, PromptMode } from '../../../protocol/agents';
import type { Skill } from '../../config/roles/skills';
import type { ActionChange } from '../../domain/action';
import type { HookCall, WaitingHook } from '../../domain/hook-call';
import type {
  AgentEvent,
  BudgetGate,
  CallReply,
  Dialog,
  DialogAnswer,
  Observation,
} from '../../domain/provider-signals';
import type { SandboxPolicy } from '../../domain/sandbox';
import type { Agent } from '../../entities/agent';
import type { NativeSend } from '../../providers/team-channel';
import type { LockedAgent } from '../../state/agents/registry';
import type { Environment } from '../../support/programs';

/** The one way to run an agent. Keys, screens and hooks' formats stay behind it. */
export interface Driver {
  /** Throws for whatever would keep such an agent from starting. */
  check(agent: Pick<Agent, 'provider' | 'workspace'>, env: Environment): Promise<void>;
  /** Starts the agent's current launch, in a new conversation. */
  start(agent: LockedAgent, launch: Launch): Promise<Started>;
  /** Starts the agent's current launch, in the conversation that it had. */
  resume(agent: LockedAgent, launch: Launch): Promise<Started>;
  /** Finds how the prompt can reach the agent right now. Sends nothing yet, so that the caller can store its intent. */
  prompt(agent: LockedAgent, prompt: Prompt): Promise<Route>;
  /** Resolves once the dialog has closed; with false, and nothing sent, if it takes no such answer. */
  answer(agent: LockedAgent, dialog: Dialog, answer: DialogAnswer): Promise<boolean>;
  /**
   * Ends the turn and keeps the agent. Only for one that was just seen to be busy. With `keepsPrompt`, a prompt that
   * has no reply yet stays in the conversation, and `afterInterrupt` must follow the turn's end.
   */
  interrupt(agent: LockedAgent, options?: { keepsPrompt: boolean }): Promise<void>;
  /** Ends every process of the agent. `pid` is the one that its row named. */
  stop(agent: LockedAgent, options: { pid: number | null; graceMs: number }): Promise<void>;

  /** Throws `not_found` when the agent's current launch has no process. Changes nothing. */
  observe(agent: Agent): Promise<Observation>;
  /** Those that have exited are listed until they are stopped or discarded. Throws if it can't tell. */
  processes(): Promise<AgentProcess[]>;
  /** Drops what is left of a launch that is over. */
  discard(process: AgentProcess): Promise<void>;

  subscribe(listener: (event: DriverEvent) => void): void;
  /** Sets who handles the agents' reports. Its result goes back to the agent. */
  serve(handler: (report: Report) => Promise<Answer>): void;
  /** Lets go of the agents, which run on. */
  close(): void;

  /** Takes a call from the hook socket, for a driver whose agents report there. */
  receive?(call: HookCall): Promise<unknown>;
  /** Takes out of the input box whatever `interrupt` has put there. */
  afterInterrupt?(agent: LockedAgent): Promise<void>;
  /** Ends the subagents that work in the background. False if there are none, or it has no means. */
  endSubagents?(agent: LockedAgent): Promise<boolean>;
  /** Takes the next step of a start-up that `needsSetUp`. */
  setUp?(agent: LockedAgent): Promise<void>;
  /** Lets an agent go on that `isPaused`. */
  unpause?(agent: Agent): void;
  /** Lets those of these agents go on that a signal has stopped. Nothing that they show tells of that. */
  continueStopped?(agents: Agent[]): Promise<void>;
  /** Sends a prompt that was pasted and still stands in the input box, untouched. Returns whether there was one. */
  resubmit?(agent: LockedAgent, text: string): Promise<boolean>;
  /** Whether the agent has turned down a prompt that was sent, so that sending it again can't double it. */
  hasRefused?(agent: LockedAgent, text: string): boolean;
  /** What the input box holds, where `text` is a prompt that was pasted earlier. */
  findInBox?(agent: LockedAgent, text: string): Promise<BoxContent>;
  /** Empties the input box if it holds that prompt, untouched. Returns whether it did. */
  clearBox?(agent: LockedAgent, text: string): Promise<boolean>;
  /** A text that changes whenever one of the agent's commands prints. */
  outputMark?(agent: Agent): Promise<string>;
  terminal?: Terminal;
}

/** What an agent is started with, whatever its provider. */
export interface Launch {
  env: Environment;
  /** Who the agent is, for its system prompt. */
  identity: string;
  promptMode: PromptMode;
  skills: Skill[];
  /** Its deny and ask rules, as they are now. */
  denyRules: string[];
  /** What a sandboxed agent must be able to write besides its working folder. */
  writableFolders: string[];
  /** Set if its commands must run in a sandbox. */
  sandbox: SandboxPolicy | undefined;
  /** The name of the agent's team in its provider's `teamChannel`. */
  nativeTeam: string | null;
}

export interface Started {
  pane: string;
  pid: number;
  /** Its conversation, where that is known beforehand. */
  session: string | null;
}

export interface AgentProcess {
  agentId: string;
  launch: number;
  pane: string;
  pid: number;
  /** Null while it lives. */
  exit: Exit | null;
  /** Whether a person is looking at it. */
  isViewed: boolean;
}

/** How a process ended. Both are null when that is unknown, as after a reboot. */
export interface Exit {
  exitCode: number | null;
  signal: number | null;
}

export interface Prompt {
  text: string;
  /**
   * `user` must reach the model as its user's words. `typed` is an agent's text, which is typed where that is possible,
   * and `peer` need not be. A `command` is run, and gets no receipt.
   */
  kind: 'user' | 'typed' | 'peer' | 'command';
  /** The paths of images that the model must get with it, as images. */
  images: string[];
  /** It was pasted into this process before, and may still stand in the input box. */
  wasPasted: boolean;
}

/** `disturbed`: a dialog or a person got in the way. `unseen`: there is no sign of it yet, but it may still come. */
export type PasteOutcome = 'in-box' | 'disturbed' | 'unseen';

/** `other` is also a box that does not show. */
export type BoxContent = 'prompt' | 'other' | 'nothing';

export type Route =
  /** `waitsFor` completes "Waiting for …". `isBrief`: the agent is about to come to rest. */
  | { isOpen: false; waitsFor: string; isBrief: boolean }
  /** Where there is a `paste`, it comes first, and `send` only submits what it has put in the input box. */
  | { isOpen: true; paste?: () => Promise<PasteOutcome>; send: () => Promise<void> };

export type DriverEvent =
  /** What the agent is observed to do may have changed. */
  | { type: 'stirred'; agentId: string }
  /** This launch can't be kept to genie's rules. It has had no prompt, and gets none. */
  | { type: 'unfit'; agentId: string; launch: number; reason: string }
  /** A process came or ended, or its viewers changed. */
  | { type: 'processes' };

/** What goes back to an agent, made by one of its report's functions. Undefined is no answer. */
export type Answer = unknown;

/** What an agent tells at one moment. Unless it is `replayed`, the agent waits for the answer. */
export interface Report extends WaitingHook {
  agent: Agent;
  /** The launch that it comes from, which may be over. */
  launch: number;
  events: AgentEvent[];
  /** It was made while no controller could take it. */
  replayed: boolean;
  /** The agent shows its permission dialogs while their reports wait, so that either can carry the verdict. */
  asksMeanwhile: boolean;
  /** The agent can't be made to ask about a call that is starting, but waits while genie asks. */
  waitsOnDoubt?: boolean | undefined;
  action?: ActionChange | undefined;
  /** Makes the answer about the call that is starting, or that asks for permission. */
  reply?: ((reply: CallReply) => Answer) | undefined;
  /** Makes the answer about that call where the agent's sandbox decides it. Only for one that no deny rule stands against. */
  bySandbox?: (() => Answer) | undefined;
  /** Makes the answer that adds text to the running turn. */
  addContext?: ((text: string) => Answer) | undefined;
  /** Set when the agent is about to ask its model again. */
  gate?: BudgetGate | undefined;
  /** Set when the report is about the provider's own tool for messages. */
  nativeSend?: NativeSend | undefined;
}

/** An agent's terminal, as people see and use it. */
export interface Terminal {
  /** What it shows now or, with `lines`, that many of its last lines. It also works after the process has ended. */
  read(agent: Agent, lines?: number): Promise<string>;
  /** Sends an open dialog tmux's key names or, if they are not all such, the text as it is. */
  sendKeys(agent: LockedAgent, dialog: Dialog, keys: string): Promise<void>;
  attachCommand(target: { agent: Agent; bare: boolean } | { workspace: string }): Promise<AttachCommand>;
  /** Shows it to everyone who is attached to its workspace. */
  focus(agent: Agent): Promise<void>;
  /** Closes every agent's terminal. */
  closeAll(): Promise<void>;
}
