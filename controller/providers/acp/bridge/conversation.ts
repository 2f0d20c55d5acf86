import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, rmSync } from 'node:fs';
import path from 'node:path';
import { setImmediate as nextTick } from 'node:timers/promises';
import type {
  RequestPermissionRequest,
  RequestPermissionResponse,
  SessionUpdate,
} from '@agentclientprotocol/sdk';
import type { TokenCounts } from '../../../../protocol/transcripts';
import { asFields, asText } from '../../../domain/log-format';
import type { TurnFailure } from '../../../domain/provider-signals';
import { GATE_PROOF, type BridgeSpec, type GateCall, type Verdict } from '../wire';
import type { AgentProcess, Session } from './agent-process';
import { Background } from './background';
import type { ModelEvent } from './copilot-events';
import { failureOf, failureOfWait } from './failures';
import type { Journal } from './journal';
import type { Passage, Permissions, Ruling } from './permissions';
import type { Prompt, Prompts } from './prompts';
import type { Reporter } from './reporter';
import { dropPasses, wrapped } from './sandbox';
import { TokenCounter } from './tokens';
import { ToolCalls } from './tool-calls';
import { TurnEnd } from './turn-end';
import type { TypedPrompts } from './typed-prompts';

/** A cancellation that comes before an agent has begun is lost, so it is repeated. */
const CANCEL_AGAIN_MS = 1000;
/** OpenCode would wait out a usage limit of hours, and look busy all the while. */
const LONGEST_RETRY_MS = 60_000;
/** Stands for the prompt of a turn that the agent begins by itself. The tag says that no person wrote it. */
const OWN_TURN: Prompt = { text: '<background-work>It goes on after its background work.</background-work>' };

export interface ConversationParts {
  spec: BridgeSpec;
  agent: AgentProcess;
  session: Session;
  journal: Journal;
  reporter: Reporter;
  permissions: Permissions;
  prompts: Prompts;
  typed: TypedPrompts;
  onChange(): void;
  /** The agent has got past genie's rules, or could. */
  onUnguarded(reason: string): void;
}

interface Turn {
  interruption: AbortController;
  /** Names the prompt that the agent is working on. */
  requestId: string;
  isCommand: boolean;
  /** Refusals whose reasons the protocol had no room for. */
  reasons: string[];
  /** Words that are the agent's own error if nothing follows them. */
  error: string | null;
  end: TurnEnd;
  failure?: TurnFailure;
}

/** Runs the turns of an open session, one at a time. */
export class Conversation {
  readonly background: Background;
  private readonly waiting: Prompt[] = [];
  private readonly calls: ToolCalls;
  private readonly tokens: TokenCounter;
  private readonly proof: string;
  private turn: Turn | null = null;

  constructor(private readonly parts: ConversationParts) {
    const { spec, session, journal, reporter } = parts;
    this.background = new Background(() => parts.onChange());
    this.calls = new ToolCalls(spec, session.id, journal, reporter, this.background);
    this.tokens = new TokenCounter(spec);
    this.proof = path.join(spec.folder, GATE_PROOF);
  }

  get isBusy(): boolean {
    return this.turn !== null;
  }

  submit(prompt: Prompt): void {
    this.waiting.push(prompt);
    if (!this.turn) void this.runNext();
  }

  interrupt(): void {
    this.turn?.interruption.abort();
  }

  onUpdate(update: SessionUpdate): void {
    const { spec, journal } = this.parts;
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
        this.hear(update.content.type === 'text' ? update.content.text : `[${update.content.type}]`);
        break;
      case 'tool_call':
      case 'tool_call_update':
        this.checkProof();
        journal.flush();
        if (this.calls.update(update) && spec.guard === 'policy')
          this.parts.onUnguarded(
            `${spec.label} began a call without asking, in spite of genie's policy, so it was ended. Check its policies and its version.`,
          );
        break;
      case 'usage_update':
        if (this.turn?.isCommand === false) this.checkProof();
        this.count(this.tokens.afterUpdate(update.used));
        break;
      default:
    }
  }

  onEvent(event: ModelEvent): void {
    if (event.type === 'asked' && !this.turn) this.submit(OWN_TURN);
    if (event.type === 'usage') this.parts.journal.usage(event.usage);
    else this.turn?.end[event.type]();
  }

  onRetry(message: string, inMs: number): void {
    if (!this.turn || inMs <= LONGEST_RETRY_MS) return;
    this.turn.failure = failureOfWait(message, inMs);
    this.interrupt();
  }

  async onRequest({ toolCall, options }: RequestPermissionRequest): Promise<RequestPermissionResponse> {
    const { turn } = this;
    const passage = this.calls.asked(toolCall);
    const ruling = await this.rule(passage, true);
    if (turn?.interruption.signal.aborted) return { outcome: { outcome: 'cancelled' } };
    // Never an agent's own "always": the calls that it covers would no longer be asked about.
    const option = options.find(({ kind }) => kind === (ruling.isAllowed ? 'allow_once' : 'reject_once'));
    if (!ruling.isAllowed) {
      this.calls.noteRefusal(toolCall.toolCallId, ruling.message);
      const note = `About your call "${passage.call.command ?? toolCall.title ?? passage.call.tool}": ${ruling.message}`;
      if (ruling.isExplained && turn) turn.reasons.push(note);
      else this.parts.prompts.note(note);
    } else if (!option)
      this.parts.journal.notice('The call was not run: the agent offers no way to allow it just once');
    return {
      outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' },
    };
  }

  async onGateCall(call: GateCall): Promise<Verdict> {
    const passage = this.calls.atGate(call);
    const ruling = await this.rule(passage, false);
    return ruling.isAllowed ? { ...ruling, command: wrapped(this.parts.spec, passage.call) } : ruling;
  }

  async onGateQuestion(question: GateCall & { session: string }): Promise<Verdict | null> {
    return question.session === this.parts.session.id
      ? null
      : this.rule(this.calls.askedAtGate(question), true);
  }

  private async rule(passage: Passage, isAsked: boolean): Promise<Ruling> {
    const { signal } = this.turn?.interruption ?? new AbortController();
    if (!passage.isChecked) await this.checkBudget();
    return this.parts.permissions.rule(passage, isAsked, signal);
  }

  private async checkBudget(): Promise<void> {
    const halt = await this.parts.reporter.budgetHalt();
    if (halt === null) return;
    this.parts.journal.notice(halt);
    this.interrupt();
  }

  private checkProof(): void {
    const { spec } = this.parts;
    if (spec.proof === 'each-prompt' && this.turn && !existsSync(this.proof))
      this.parts.onUnguarded(gateMissing(spec));
  }

  private hear(text: string): void {
    const { turn, parts } = this;
    if (turn?.error) parts.journal.hear(turn.error);
    const isError = parts.spec.speaksAsModel && text.startsWith('Error: ');
    if (turn) turn.error = isError ? text : null;
    if (!(isError && turn) && !(parts.spec.speaksAsModel && text.startsWith('Info: /')))
      parts.journal.hear(text);
  }

  private count(tokens: TokenCounts | null): void {
    const { journal, session } = this.parts;
    if (tokens && this.turn)
      journal.usage({ ...tokens, responseId: this.turn.requestId, model: session.model ?? '' });
  }

  private async runNext(): Promise<void> {
    const { spec, journal, reporter, prompts } = this.parts;
    const prompt = this.waiting.shift();
    if (!prompt) return;
    const id = randomUUID();
    const turn: Turn = {
      interruption: new AbortController(),
      requestId: id,
      isCommand: false,
      reasons: [],
      error: null,
      end: new TurnEnd(),
    };
    const { signal } = turn.interruption;
    this.turn = turn;
    this.parts.onChange();

    try {
      await (prompt === OWN_TURN ? this.follow(turn, id) : this.begin(turn, id, prompt));
      if (turn.reasons.length > 0 && !signal.aborted)
        await this.send(turn, { text: turn.reasons.splice(0).join('\n') });
    } catch (error) {
      // A connection that has closed ends the bridge, and the turn is cut short with it.
      if (asFields(error).code === undefined) return;
      if (!signal.aborted) turn.failure = failureOf(error, spec.signIn);
    }

    const reply = journal.flush();
    const { failure } = turn;
    const background = this.background.isRunning;
    for (const reason of turn.reasons) prompts.note(reason);
    if (failure) journal.error(failure.text);
    else if (signal.aborted) journal.notice('Turn interrupted');
    prompts.closed();
    // A subagent in the background may have calls under way.
    if (!background || signal.aborted) this.calls.clear();
    dropPasses(spec);
    this.turn = null;
    void reporter.tell(
      failure
        ? { acp: 'turn-failed', failure }
        : { acp: 'turn-ended', turn: id, interrupted: signal.aborted, reply, background },
    );
    // Whatever the agent still asks for this turn is refused, unless a subagent in the background may be asking.
    if (!background) turn.interruption.abort();
    this.parts.onChange();
    void this.runNext();
  }

  private async begin(turn: Turn, id: string, prompt: Prompt): Promise<void> {
    const { journal, reporter, prompts, typed } = this.parts;
    prompts.opened(prompt);
    typed.remove(prompt);
    journal.showPrompt(prompt.text, prompt.isTyped ?? false);
    const context = asText(
      (await reporter.tell({ acp: 'prompt', text: prompt.text, turn: id }, 'wait'))?.context,
    );
    // Only now, because the turn's checkpoint lies where the transcript ended when the turn was reported.
    journal.prompt(prompt.text, id);
    if (context) {
      prompts.note(context);
      journal.notice(context);
    }
    await this.checkBudget();
    if (turn.interruption.signal.aborted) prompts.keepForNext(prompt);
    else await this.send(turn, prompt);
  }

  /** Stays with a turn that the agent has begun by itself. */
  private async follow(turn: Turn, id: string): Promise<void> {
    const { journal, reporter } = this.parts;
    const { signal } = turn.interruption;
    journal.notice('It goes on after its background work');
    const ended = Promise.race([turn.end.reached, once(signal, 'abort')]);
    signal.addEventListener('abort', this.cancel);
    try {
      await reporter.tell({ acp: 'prompt', text: OWN_TURN.text, turn: id, isOwn: true }, 'wait');
      await this.checkBudget();
      await ended;
    } finally {
      signal.removeEventListener('abort', this.cancel);
    }
    if (turn.error) throw Object.assign(new Error(turn.error), { code: 0 });
  }

  private readonly cancel = (): void => {
    const { agent, session } = this.parts;
    agent.peer.notify('session/cancel', { sessionId: session.id }).catch(() => undefined);
  };

  private async send(turn: Turn, prompt: Prompt): Promise<void> {
    const { spec, agent, session, prompts, journal } = this.parts;
    const { signal } = turn.interruption;
    journal.flush();
    turn.requestId = randomUUID();
    turn.isCommand = prompts.isCommand(prompt);
    this.tokens.begin();
    turn.end = new TurnEnd();
    if (spec.proof === 'each-prompt') rmSync(this.proof, { force: true });

    let repeating: NodeJS.Timeout | undefined;
    const cancel = (): void => {
      this.cancel();
      repeating = setTimeout(cancel, CANCEL_AGAIN_MS);
    };
    signal.addEventListener('abort', cancel);
    try {
      const blocks = prompts.blocksOf(prompt, session.takesImages);
      const request = agent.peer.request('session/prompt', { sessionId: session.id, prompt: blocks });
      const answer = await Promise.race([request.then(asFields), turn.end.reached]);
      // The next prompt closes the one that is still open, and the work goes on.
      if (!answer) this.background.keep(request);
      const reply = answer ?? { stopReason: 'end_turn' };
      // The updates that came before the reply are handled after it.
      await nextTick();
      this.count(this.tokens.afterReply(reply.usage));
      const stop = asText(reply.stopReason);
      if (turn.error) throw Object.assign(new Error(turn.error), { code: 0 });
      if (stop === 'cancelled') this.interrupt();
      else if (stop !== 'end_turn')
        throw Object.assign(new Error(`${spec.label} stopped before it had finished: ${stop}.`), { code: 0 });
    } finally {
      signal.removeEventListener('abort', cancel);
      clearTimeout(repeating);
      if (signal.aborted && spec.dropsCancelledPrompt && this.calls.isEmpty) prompts.takeBack(prompt);
    }
  }
}

export function gateMissing({ label }: BridgeSpec): string {
  return `${label} did not load genie's plugin, and without it no deny rule holds. Look for a flag, a variable or a setting of ${label} that turns plugins or hooks off.`;
}
