/** Without background work, the prompt's reply comes sooner than this after the model has finished. */
const REPLY_PATIENCE_MS = 300;

/** Tells when a model has finished whose agent holds back the prompt's reply while background work runs. */
export class TurnEnd {
  readonly reached: Promise<null>;
  private reach: (value: null) => void = () => undefined;
  private timer: NodeJS.Timeout | undefined;
  private wasAsked = false;

  constructor() {
    this.reached = new Promise((resolve) => (this.reach = resolve));
  }

  asked(): void {
    this.wasAsked = true;
    clearTimeout(this.timer);
  }

  finished(): void {
    clearTimeout(this.timer);
    // Otherwise it is the end of the prompt before.
    if (this.wasAsked) this.timer = setTimeout(this.reach, REPLY_PATIENCE_MS, null);
  }
}
