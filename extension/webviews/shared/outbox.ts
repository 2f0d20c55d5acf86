import { messageOf } from '../../../protocol/errors';
import type { Draft } from '../contracts';

const GAP = '\n\n';

/** A message box's text, and the messages that have left the box but are not stored yet. Those go one at a time. */
export class Outbox {
  text: string;
  error: string | null = null;
  /** The first is on its way. */
  sending: Draft[] = [];
  /** Those that came back to the box. Sent again unchanged, each keeps its id, and so arrives once. */
  private returned: Draft[];

  constructor(
    unsent: Draft[],
    private readonly send: (draft: Draft) => Promise<unknown>,
    /** Gets all that is not stored yet. */
    private readonly onChange: (unsent: Draft[]) => void,
  ) {
    this.returned = unsent;
    this.text = joined(unsent);
  }

  type(text: string): void {
    this.text = text;
    this.changed();
  }

  submit(): void {
    const drafts = this.inBox().filter(({ text }) => text.trim() !== '');
    if (drafts.length === 0) return;
    const isIdle = this.sending.length === 0;
    this.sending.push(...drafts);
    this.text = '';
    this.returned = [];
    this.error = null;
    this.changed();
    if (isIdle) void this.drain();
  }

  private async drain(): Promise<void> {
    for (let [next] = this.sending; next; [next] = this.sending) {
      try {
        await this.send(next);
        this.sending.shift();
      } catch (error) {
        // The later ones come back too, or they would overtake it.
        this.returned = this.sending.splice(0);
        this.text = [joined(this.returned), this.text].filter(Boolean).join(GAP);
        this.error = messageOf(error);
      }
      this.changed();
    }
  }

  /** The box's text as messages: those that came back and stand unchanged at its start, and the rest as a new one. */
  private inBox(): Draft[] {
    const drafts: Draft[] = [];
    let rest = this.text;
    for (const draft of this.returned) {
      if (!`${rest}${GAP}`.startsWith(draft.text + GAP)) break;
      drafts.push(draft);
      rest = rest.slice(draft.text.length + GAP.length);
    }
    return rest === '' ? drafts : [...drafts, { text: rest, requestId: crypto.randomUUID() }];
  }

  private changed(): void {
    this.onChange([...this.sending, ...this.inBox()]);
  }
}

function joined(drafts: Draft[]): string {
  return drafts.map(({ text }) => text).join(GAP);
}
