import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { asText } from '../../../domain/log-format';
import { RULES_GONE } from '../../../domain/rules-gone';
import type { ToolUse } from '../../../domain/tool-use';
import type { BridgeSpec, Verdict } from '../wire';
import { courseFor } from './decide';
import type { Dialogs } from './dialogs';
import type { Reporter } from './reporter';
import { givePass, sideOf } from './sandbox';

/** A rule's answer comes sooner, and then no dialog flashes up. */
const DIALOG_DELAY_MS = 250;

export type Ruling = Verdict & {
  /** The refusal holds someone's reason, which the model should hear before its turn is over. */
  isExplained?: boolean;
};

const ALLOWED: Ruling = { isAllowed: true };
const INTERRUPTED: Ruling = { isAllowed: false, message: 'The turn was interrupted.' };

/** A call on its way through the checks. The agent may ask about one that its gate has let by. */
export interface Passage {
  id: string;
  call: ToolUse;
  isChecked: boolean;
  isApproved: boolean;
}

export function passageOf(call: ToolUse): Passage {
  return { id: randomUUID(), call, isChecked: false, isApproved: false };
}

/** Puts each call to the deny rules, the mode, genie's other rules and a person, in that order. */
export class Permissions {
  private line: Promise<unknown> = Promise.resolve();
  private requests = 0;

  constructor(
    private readonly spec: BridgeSpec,
    private readonly reporter: Reporter,
    private readonly dialogs: Dialogs,
  ) {}

  /** `signal` aborts when the turn is interrupted. */
  async rule(passage: Passage, isAsked: boolean, signal: AbortSignal): Promise<Ruling> {
    const ruling = passage.isApproved ? ALLOWED : await this.check(passage, isAsked, signal);
    return signal.aborted ? INTERRUPTED : ruling;
  }

  private async check(passage: Passage, isAsked: boolean, signal: AbortSignal): Promise<Ruling> {
    const { id, call } = passage;
    const objection = passage.isChecked ? {} : await this.reporter.tell({ acp: 'call', id, call }, 'guard');
    const isDoubted = objection?.type === 'doubt';
    // Only silence is no objection.
    if (!isDoubted && (!objection || Object.keys(objection).length > 0))
      return { isAllowed: false, message: asText(objection?.message) || RULES_GONE };
    passage.isChecked = true;

    const course = courseFor(this.spec, call, { isAsked, isDoubted });
    if (typeof course === 'object') return { isAllowed: false, message: course.refusal };
    if (course === 'pass') return ALLOWED;
    const ruling = course === 'allow' ? ALLOWED : await this.inLine(() => this.ask(call, signal));
    passage.isApproved = ruling.isAllowed;
    if (ruling.isAllowed && !signal.aborted) givePass(this.spec, call);
    return ruling;
  }

  /** One request at a time, so that a dialog is never taken for another's. */
  private inLine(task: () => Promise<Ruling>): Promise<Ruling> {
    const ruling = this.line.then(task);
    this.line = ruling.catch(() => undefined);
    return ruling;
  }

  /** The controller's verdict or the dialog's answer, whichever comes first. */
  private async ask(call: ToolUse, interruption: AbortSignal): Promise<Ruling> {
    if (interruption.aborted) return INTERRUPTED;
    const over = new AbortController();
    const signal = AbortSignal.any([over.signal, interruption]);
    const before = this.requests;
    const ruling = await new Promise<Ruling>((resolve, reject) => {
      void this.reporter.ask({ acp: 'permission', call }, signal).then((reply) => {
        const message = asText(reply?.message);
        if (reply?.type === 'allow') resolve(ALLOWED);
        if (reply?.type === 'deny')
          resolve({ isAllowed: false, message, isExplained: message.includes(': ') });
      });
      const inPane = async (): Promise<void> => {
        await sleep(DIALOG_DELAY_MS);
        if (signal.aborted) {
          resolve(INTERRUPTED);
          return;
        }
        const { label, sandbox } = this.spec;
        const where = sandbox && sideOf(call, sandbox) === 'outside' ? ' outside the sandbox' : '';
        const text = `Request ${++this.requests}: may ${label} use ${call.tool}${where}?`;
        const dialog = { reason: 'approval' as const, text, options: ['Yes', 'No'] };
        const choice = await this.dialogs.ask(dialog, call, signal);
        if (choice === null) {
          resolve(INTERRUPTED);
          return;
        }
        const { index, reason } = choice;
        const isAllowed = index === 0;
        await this.reporter.tell({ acp: 'answered', call, isAllowed });
        const message = reason ? `Denied by the user: ${reason}` : 'Denied by the user.';
        resolve(isAllowed ? ALLOWED : { isAllowed, message, isExplained: Boolean(reason) });
      };
      inPane().catch(reject);
    }).finally(() => over.abort());
    if (this.requests > before) this.dialogs.tellOutcome(ruling.isAllowed);
    return ruling;
  }
}
