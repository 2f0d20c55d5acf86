import type { ToolCallUpdate } from '@agentclientprotocol/sdk';
import { asFields, asList, asText } from '../../../domain/log-format';
import type { ToolUse } from '../../../domain/tool-use';
import type { BridgeSpec, GateCall } from '../wire';
import type { Background } from './background';
import { callAtGate, callInProtocol } from './calls';
import { recordedCall } from './gemini-record';
import type { Journal } from './journal';
import { passageOf, type Passage } from './permissions';
import type { Reporter } from './reporter';

interface Known {
  update: ToolCallUpdate;
  /** The model's arguments, by which a gate that has no ids knows the call. */
  args: string | undefined;
  passage?: Passage | undefined;
  isLogged: boolean;
  refusal?: string;
}

/** Follows the calls under way, of which the protocol and a gate each tell a part, and logs each once. */
export class ToolCalls {
  private readonly known = new Map<string, Known>();
  /** By the call's id or arguments: those that a gate has seen, and the protocol has not claimed yet. */
  private readonly gated = new Map<string, Passage>();

  constructor(
    private readonly spec: BridgeSpec,
    private readonly session: string,
    private readonly journal: Journal,
    private readonly reporter: Reporter,
    private readonly background: Background,
  ) {}

  get isEmpty(): boolean {
    return this.known.size === 0;
  }

  atGate(call: GateCall): Passage {
    const passage = passageOf(callAtGate(this.spec, call));
    this.gated.set(call.id ?? JSON.stringify(call.input), passage);
    return passage;
  }

  /** For a question that comes by the gate. */
  askedAtGate({ id = '', tool, input }: GateCall): Passage {
    return this.gated.get(id) ?? passageOf({ tool, input: asFields(input) });
  }

  asked(update: ToolCallUpdate): Passage {
    const known = this.merge(update);
    known.passage ??= passageOf(this.callOf(known));
    this.log(known);
    return known.passage;
  }

  /** The agent's own words for a refused call don't say why. */
  noteRefusal(id: string, message: string): void {
    const known = this.known.get(id);
    if (known) known.refusal = message;
  }

  /** Returns true if this shows a command or an edit under way that nobody was asked about. */
  update(update: ToolCallUpdate): boolean {
    const known = this.merge(update);
    const { toolCallId, status, kind, content, rawOutput } = known.update;
    const hasEnded = status === 'completed' || status === 'failed';
    if (hasEnded || asFields(known.update.rawInput).command) this.log(known);
    if (hasEnded) {
      this.known.delete(toolCallId);
      const output = asFields(rawOutput);
      const texts = (content ?? []).flatMap((part) =>
        part.type === 'content' && part.content.type === 'text' ? [part.content.text] : [],
      );
      const text =
        known.refusal ?? (texts.join('\n') || asText(output.content ?? output.message ?? output.error));
      const exit = asFields(output.metadata).exit ?? asFields(asList(output.contents)[0]).exitCode;
      this.journal.result(toolCallId, text, status === 'failed', typeof exit === 'number' ? exit : undefined);
      if (this.spec.isCommandInTitle && kind === 'execute') this.background.noteResult(text);
      if (known.passage) void this.reporter.tell({ acp: 'call-ended', id: known.passage.id });
    }
    return status === 'in_progress' && !known.passage && (kind === 'execute' || kind === 'edit');
  }

  clear(): void {
    this.known.clear();
    this.gated.clear();
  }

  private merge(update: ToolCallUpdate): Known {
    const id = update.toolCallId;
    const known = this.known.get(id) ?? { update, args: JSON.stringify(update.rawInput), isLogged: false };
    this.known.set(id, known);
    const given = Object.entries(update).filter(([, value]) => (value ?? null) !== null);
    known.update = { ...known.update, ...Object.fromEntries(given) };
    const key = this.gated.has(id) ? id : known.args;
    if (!known.passage && key !== undefined) {
      known.passage = this.gated.get(key);
      this.gated.delete(key);
    }
    return known;
  }

  private callOf({ update }: Known): ToolUse {
    const isToldWhole = ['execute', 'edit', 'read'].includes(update.kind ?? '');
    const needsRecord = this.spec.recordsCalls && !isToldWhole;
    return callInProtocol(
      this.spec,
      update,
      needsRecord ? recordedCall(this.session, update.toolCallId) : undefined,
    );
  }

  private log(known: Known): void {
    if (known.isLogged) return;
    known.isLogged = true;
    this.journal.call(known.update.toolCallId, known.passage?.call ?? this.callOf(known));
  }
}
