import { messageOf } from '../../../protocol/errors';
import { refuseIfTooMany } from '../../wording/attachments';
import type { Attachment, Draft } from '../contracts';

const GAP = '\n\n';

/** A message box's text and files, and the messages that have left the box but are not stored yet. Those go one at a time. */
export class Outbox {
  text: string;
  files: Attachment[];
  error: string | null = null;
  /** The first is on its way. */
  sending: Draft[] = [];
  /** Those that came back to the box. Sent again unchanged, each keeps its id, and so arrives once. */
  private returned: Draft[];
  /** Those that interrupt their reader. */
  private readonly urgent = new WeakSet<Draft>();
  /** For each batch of files that is being attached, whether it got into the box. */
  private readonly arrivals = new Set<Promise<boolean>>();

  constructor(
    unsent: Draft[],
    private readonly send: (draft: Draft, now: boolean) => Promise<unknown>,
    /** Gets all that is not stored yet. */
    private readonly onChange: (unsent: Draft[]) => void,
  ) {
    this.returned = unsent;
    this.text = textOf(unsent);
    this.files = filesOf(unsent);
  }

  get isAttaching(): boolean {
    return this.arrivals.size > 0;
  }

  get isEmpty(): boolean {
    return isBlank(this);
  }

  type(text: string): void {
    this.text = text;
    this.changed();
  }

  /** Adds all of the files, or none. */
  attach(loading: Promise<Attachment[]>): void {
    const arrival = this.take(loading).finally(() => {
      this.arrivals.delete(arrival);
      this.changed();
    });
    this.arrivals.add(arrival);
    this.error = null;
    this.changed();
  }

  detach({ path }: Attachment): void {
    this.files = this.files.filter((file) => file.path !== path);
    this.error = null;
    this.changed();
  }

  /** With `now`, the message interrupts its reader. It waits for files that are still being attached. */
  submit(now: boolean = false): void {
    if (this.isAttaching) {
      void Promise.all(this.arrivals).then((arrived) => arrived.every(Boolean) && this.submit(now));
      return;
    }
    const drafts = this.inBox().filter((draft) => !isBlank(draft));
    const [first] = drafts;
    if (!first) return;
    const isIdle = this.sending.length === 0;
    // A second interruption would end the turn that the first message began.
    if (now) this.urgent.add(first);
    else this.urgent.delete(first);
    this.sending.push(...drafts);
    this.text = '';
    this.files = [];
    this.returned = [];
    this.error = null;
    this.changed();
    if (isIdle) void this.drain();
  }

  private async take(loading: Promise<Attachment[]>): Promise<boolean> {
    try {
      const added = await loading;
      const files = distinct([...this.files, ...added]);
      refuseIfTooMany(files);
      this.files = files;
      return true;
    } catch (error) {
      this.error = messageOf(error);
      return false;
    }
  }

  private async drain(): Promise<void> {
    for (let [next] = this.sending; next; [next] = this.sending) {
      try {
        await this.send(next, this.urgent.delete(next));
        this.sending.shift();
      } catch (error) {
        // The later ones come back too, or they would overtake it.
        this.returned = this.sending.splice(0);
        this.text = textOf([...this.returned, this]);
        this.files = filesOf([...this.returned, this]);
        this.error = messageOf(error);
      }
      this.changed();
    }
  }

  /** The box as messages: those that came back and stand unchanged at its start, and the rest as a new one. */
  private inBox(): Draft[] {
    const drafts: Draft[] = [];
    let text = this.text;
    for (const draft of this.returned) {
      const hasText = draft.text === '' ? text === '' : `${text}${GAP}`.startsWith(draft.text + GAP);
      if (!hasText || without(draft.files ?? [], this.files).length > 0) break;
      drafts.push(draft);
      text = text.slice(draft.text.length + GAP.length);
    }
    // Files that were added without words belong to the last message.
    if (text === '' && without(this.files, filesOf(drafts)).length > 0) text = drafts.pop()?.text ?? '';
    const files = without(this.files, filesOf(drafts));
    if (text === '' && files.length === 0) return drafts;
    return [...drafts, { text, requestId: crypto.randomUUID(), ...(files.length > 0 && { files }) }];
  }

  private changed(): void {
    this.onChange([...this.sending, ...this.inBox()]);
  }
}

type Content = Pick<Draft, 'text' | 'files'>;

function isBlank({ text, files = [] }: Content): boolean {
  return text.trim() === '' && files.length === 0;
}

function textOf(contents: Content[]): string {
  return contents.flatMap(({ text }) => text || []).join(GAP);
}

function filesOf(contents: Content[]): Attachment[] {
  return distinct(contents.flatMap(({ files = [] }) => files));
}

function distinct(files: Attachment[]): Attachment[] {
  return [...new Map(files.map((file) => [file.path, file])).values()];
}

function without(files: Attachment[], others: Attachment[]): Attachment[] {
  return files.filter(({ path }) => !others.some((other) => other.path === path));
}
