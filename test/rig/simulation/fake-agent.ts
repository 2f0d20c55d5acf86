import { randomUUID } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import type { Exit } from '../../../controller/agents/driver/driver';
import type {
  AgentEvent,
  CallReply,
  Dialog,
  Observation,
  TurnFailure,
} from '../../../controller/domain/provider-signals';
import type { ToolUse } from '../../../controller/domain/tool-use';

export type FakeProvider = 'claude' | 'codex';
export type FakeAnswer = CallReply | { type: 'context'; text: string } | undefined;

export type FakeEvent = AgentEvent | { type: 'model-asked' };

/** How a fake agent reaches the controller. */
export interface Wiring {
  /** Resolves with the answer, or with none if no controller gives one in time. Aborting ends a waiting hook. */
  report(agent: FakeAgent, events: FakeEvent[], waits?: AbortSignal): Promise<FakeAnswer>;
  stirred(agent: FakeAgent): void;
  cameOrWent(): void;
}

/** The ways in which the real programs go wrong. Tests set them at any time. */
export interface Quirks {
  /** This many of the next Enters are swallowed. */
  lostEnters: number;
  /** This many of the next prompts are taken without a report. */
  lostReceipts: number;
  /** This many of the next answers that add text to its turn never reach it. */
  lostContexts: number;
  /** The user's own hook blocks every prompt, after genie's has reported it. */
  blocksPrompts: boolean;
  /** As Claude Code before any output: an interruption puts a typed prompt back into the input box. */
  takesBack: boolean;
  /** Its start-up never gets past this screen. */
  stuckOn: string | null;
}

interface Request {
  call: ToolUse;
  hook: AbortController;
}

const BOOT_MS = 500;
/** A prompt is reported first, and written to the transcript this much later. */
const SAVE_MS = 100;
const CALL_MS = 1000;

/**
 * An agent without a program. Like the real ones it has an input box, dialogs and a transcript, and it reports through
 * hooks. As `claude` it has a side channel and shows a permission dialog while the hook waits; as `codex`, neither.
 * A turn lasts until the test ends it.
 */
export class FakeAgent {
  /** Every prompt and piece of context that reached its model, in order. */
  readonly heard: string[] = [];
  /** The commands that it has run. */
  readonly ran: string[] = [];
  /** The commands that a person allowed in its pane. */
  readonly allowedInPane: string[] = [];
  /** What was wrongly done to it, such as an Enter on a person's draft. */
  readonly harms: string[] = [];
  readonly quirks: Quirks = {
    lostEnters: 0,
    lostReceipts: 0,
    lostContexts: 0,
    blocksPrompts: false,
    takesBack: false,
    stuckOn: null,
  };
  readonly session = randomUUID();
  /** When each of its processes was started. */
  readonly startedAt: number[] = [];

  launch = 0;
  /** `gone`: its pane has been cleared away too. */
  state: 'booting' | 'resting' | 'busy' | 'exited' | 'gone' = 'gone';
  exit: Exit = { exitCode: null, signal: null };
  box = { pasted: '', draft: '' };
  /** The typed prompt that ends its transcript, and whether it has been taken back. */
  private unanswered: { text: string; isBack: boolean } | null = null;
  private lastUuid = '';
  private requests: Request[] = [];
  /** Prompts that are not saved yet, and calls that have not ended. A turn can't end before them. */
  private chores = 0;
  /** Its own timers and hooks stop counting when its process ends. */
  private life = new AbortController();

  constructor(
    readonly id: string,
    readonly provider: FakeProvider,
    readonly transcript: string,
    private readonly wiring: Wiring,
  ) {}

  get isAlive(): boolean {
    return this.state !== 'exited' && this.state !== 'gone';
  }

  get dialog(): Dialog | null {
    const command = this.requests[0]?.call.command;
    return command === undefined
      ? null
      : { reason: 'approval', text: `Run ${command} ?`, options: ['Yes', 'No'] };
  }

  /** Whether it is in a turn, with nothing under way that the turn's end must wait for. */
  get isThinking(): boolean {
    return this.state === 'busy' && this.chores === 0 && this.requests.length === 0;
  }

  observe(): Observation {
    const { dialog, state } = this;
    return {
      state: dialog ? 'waiting' : state === 'exited' || state === 'gone' ? 'unknown' : state,
      dialog,
      background: false,
      mayHaveDraft: this.box.pasted + this.box.draft !== '',
      display: this.quirks.stuckOn ?? '',
    };
  }

  // What its process does.

  boot(launch: number): void {
    if (this.isAlive) this.harms.push('It was started twice.');
    this.life = new AbortController();
    // A resume goes on from the transcript's last line.
    if (this.unanswered?.isBack) this.heard.push(this.unanswered.text);
    this.unanswered = null;
    this.launch = launch;
    this.state = 'booting';
    this.startedAt.push(Date.now());
    this.wiring.cameOrWent();
    this.later(BOOT_MS, () => {
      if (this.quirks.stuckOn) return;
      this.become('resting');
    });
  }

  crash(exit: Exit = { exitCode: null, signal: 9 }): void {
    if (!this.isAlive) return;
    this.life.abort();
    for (const { hook } of this.requests) hook.abort();
    Object.assign(this, { state: 'exited', exit, requests: [], chores: 0, box: { pasted: '', draft: '' } });
    this.wiring.cameOrWent();
  }

  pressEnter(): void {
    if (this.dialog) return void this.harms.push('An Enter answered a dialog.');
    if (this.box.draft) this.harms.push("An Enter sent a person's draft.");
    if (this.quirks.lostEnters > 0) return void this.quirks.lostEnters--;
    const text = this.box.pasted + this.box.draft;
    this.box = { pasted: '', draft: '' };
    if (text) void this.take(text, true);
  }

  async take(text: string, isTyped = false): Promise<void> {
    this.become('busy');
    this.chores++;
    const isReported = this.quirks.lostReceipts === 0;
    if (!isReported) this.quirks.lostReceipts--;
    const answer = await this.report(isReported ? { type: 'prompt', text } : null);
    this.later(SAVE_MS, () => {
      this.chores--;
      if (this.quirks.blocksPrompts) return this.become('resting');
      this.unanswered = isTyped && this.quirks.takesBack ? { text, isBack: false } : null;
      this.save(text, 'prompt');
      if (answer?.type === 'context') this.save(answer.text, 'context');
    });
  }

  choose(decision: 'allow' | 'deny'): void {
    const request = this.requests[0];
    if (!request) return;
    this.close(request, decision === 'allow');
    if (decision === 'allow' || request.call.subagent !== undefined) return;
    // A "No" in the dialog ends the turn, and every request of it.
    for (const { hook } of [request, ...this.requests.splice(0)]) hook.abort();
    this.interrupt();
  }

  interrupt(keepsPrompt = false): void {
    if (keepsPrompt && this.unanswered) {
      this.unanswered = null;
      const line = {
        type: 'user',
        parentUuid: this.lastUuid,
        message: { content: '[Request interrupted by user]' },
      };
      appendFileSync(this.transcript, `${JSON.stringify(line)}\n`);
    }
    if (this.unanswered?.isBack === false) {
      this.unanswered.isBack = true;
      this.box.pasted = this.heard.pop()!;
    }
    this.finish({ type: 'turn-ended', background: false, interrupted: true, reply: null });
  }

  // What its model does.

  endTurn(reply = 'Done.'): void {
    if (this.isThinking) this.finish({ type: 'turn-ended', background: false, interrupted: false, reply });
  }

  /** Reports its turn's end, while a Stop hook of the user's keeps it busy. `fallSilent` is that hook letting it rest. */
  tryToEnd(reply = 'Done.'): void {
    if (this.isThinking)
      void this.report({ type: 'turn-ended', background: false, interrupted: false, reply });
  }

  failTurn(failure: Omit<TurnFailure, 'at'>): void {
    if (this.isThinking)
      this.finish({ type: 'turn-failed', failure: { ...failure, at: new Date().toISOString() } });
  }

  /** Ends the turn without a report, as the real ones do after some errors. */
  fallSilent(): void {
    if (this.isThinking) this.become('resting');
  }

  /** Asks for permission to run a command. Only `claude` asks for several at once, as its subagents do. */
  ask(command: string, subagent?: string): void {
    if (this.state !== 'busy' || (this.provider === 'codex' && !this.isThinking)) return;
    void this.request({
      call: { tool: 'Bash', input: { command }, command, subagent },
      hook: new AbortController(),
    });
  }

  /** Runs a command that needs no permission. */
  run(command: string): void {
    if (this.isThinking) this.execute({ tool: 'Bash', input: { command }, command });
  }

  // What a person does in its pane.

  type(draft: string): void {
    if (this.isAlive && !this.dialog) this.box.draft += draft;
  }

  answerInPane(decision: 'allow' | 'deny'): void {
    const command = this.requests[0]?.call.command;
    if (command !== undefined && decision === 'allow') this.allowedInPane.push(command);
    this.choose(decision);
  }

  /** Claude Code's "No" with feedback: the hook waits on, and so does the turn. */
  refuseWithFeedback(): void {
    const [request] = this.requests;
    if (!request || this.provider !== 'claude') return;
    this.close(request, false);
    if (this.isThinking && request.call.subagent === undefined) void this.report({ type: 'model-asked' });
  }

  private async request(request: Request): Promise<void> {
    const asksMeanwhile = this.provider === 'claude';
    // A subagent's dialog is drawn only once its hook has ended.
    const showsAtOnce = asksMeanwhile && request.call.subagent === undefined;
    if (showsAtOnce) this.show(request);
    else this.chores++;
    const answer = await this.report(
      { type: 'permission', call: request.call },
      asksMeanwhile ? request.hook.signal : undefined,
    );
    if (!showsAtOnce) {
      this.chores--;
      this.show(request);
    }
    if (answer?.type === 'allow' || answer?.type === 'deny') this.close(request, answer.type === 'allow');
  }

  private show(request: Request): void {
    this.requests.push(request);
    this.wiring.stirred(this);
  }

  private close(request: Request, isAllowed: boolean): void {
    if (!this.requests.includes(request)) return;
    this.requests = this.requests.filter((other) => other !== request);
    this.wiring.stirred(this);
    if (isAllowed) this.execute(request.call);
  }

  private execute(call: ToolUse): void {
    this.ran.push(call.command ?? '');
    this.chores++;
    this.later(CALL_MS, async () => {
      const answer = await this.report({ type: 'tool-ended', call });
      this.chores--;
      if (answer?.type === 'context') this.save(answer.text, 'context');
    });
  }

  private finish(event: AgentEvent): void {
    this.become('resting');
    void this.report(event);
  }

  private become(state: 'resting' | 'busy'): void {
    this.state = state;
    this.wiring.stirred(this);
  }

  /** Every report names the conversation. Never resolves if the process ends first. */
  private async report(event: FakeEvent | null, waits?: AbortSignal): Promise<FakeAnswer> {
    const { signal } = this.life;
    const conversation: AgentEvent = {
      type: 'conversation',
      session: this.session,
      transcript: this.transcript,
      model: null,
    };
    const answer = await this.wiring.report(this, event ? [conversation, event] : [conversation], waits);
    return signal.aborted ? new Promise(() => undefined) : answer;
  }

  private later(ms: number, action: () => unknown): void {
    const { signal } = this.life;
    setTimeout(() => signal.aborted || action(), ms);
  }

  /** Writes a line that the provider's real log format reads. */
  private save(text: string, kind: 'prompt' | 'context'): void {
    if (kind === 'context' && this.quirks.lostContexts > 0) return void this.quirks.lostContexts--;
    this.heard.push(text);
    const prompt =
      this.provider === 'claude'
        ? {
            type: 'user',
            message: { content: text },
            ...(this.unanswered && { uuid: (this.lastUuid = randomUUID()), origin: { kind: 'human' } }),
          }
        : {
            type: 'response_item',
            payload: { type: 'message', role: 'user', content: [{ type: 'input_text', text }] },
          };
    appendFileSync(
      this.transcript,
      `${JSON.stringify(kind === 'prompt' ? prompt : { type: 'context', text })}\n`,
    );
  }
}
