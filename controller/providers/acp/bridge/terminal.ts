import {
  clearScreenDown,
  createInterface,
  cursorTo,
  moveCursor,
  type Interface,
  type Key,
} from 'node:readline';
import { styleText } from 'node:util';
import { visible } from '../../../../protocol/text';

export type Style = Parameters<typeof styleText>[0];

export interface TerminalListener {
  /** `begunAt` is when its first key was pressed, by `performance.now()`. */
  onLine(text: string, begunAt: number): void;
  onInterrupt(): void;
}

const BRACKETED_PASTE = '\x1b[?2004h';

/** The pane: the conversation scrolls by above a line to type in, which nothing else ever changes. */
export class Terminal {
  private readonly input: Interface;
  /** The whole lines of a paste that has not been sent yet. */
  private pasted: string[] = [];
  private isPasting = false;
  /** The key that is being handled breaks the line, and does not send it. */
  private isBreaking = false;
  private begunAt: number | null = null;
  private status = '';

  constructor(listener: TerminalListener) {
    process.stdout.write(BRACKETED_PASTE);
    this.input = createInterface({
      input: process.stdin,
      output: process.stdout,
      escapeCodeTimeout: 50,
      prompt: '',
    });
    process.stdin.prependListener('keypress', (_text: unknown, { name, meta }: Key) => {
      if (!this.hasDraft) this.begunAt = performance.now();
      if (name === 'paste-start' || name === 'paste-end') this.isPasting = name === 'paste-start';
      if (name === 'escape') listener.onInterrupt();
      this.isBreaking = name === 'return' && meta === true;
      // Readline itself ignores Alt-Enter.
      if (this.isBreaking) this.input.write(null, { name: 'return' });
    });
    this.input.on('line', (line) => {
      this.pasted.push(line);
      if (!this.isPasting && !this.isBreaking) {
        const text = this.pasted.splice(0).join('\n');
        if (text.trim() !== '') listener.onLine(text, this.begunAt ?? 0);
      }
      this.show(this.status);
    });
    this.input.on('SIGINT', () => {
      if (!this.hasDraft) listener.onInterrupt();
      this.pasted = [];
      this.input.write(null, { ctrl: true, name: 'e' });
      this.input.write(null, { ctrl: true, name: 'u' });
      this.show(this.status);
    });
    // No shell is there to bring it back from Ctrl-Z.
    this.input.on('SIGTSTP', () => undefined);
    this.input.on('close', () => process.exit(0));
  }

  get hasDraft(): boolean {
    return this.pasted.length > 0 || this.input.line !== '';
  }

  /** Sets the words before the line to type in. */
  show(status: string): void {
    this.status = status;
    this.input.setPrompt(
      this.pasted.length > 0 ? '… ' : `${status && styleText('dim', `${status} `)}${styleText('cyan', '›')} `,
    );
    this.input.prompt(true);
  }

  print(text: string, style?: Style): void {
    const shown = visible(text);
    this.write(style ? styleText(style, shown) : shown);
  }

  /** For text that has been made `visible`, and then styled. */
  write(styled: string): void {
    const { rows } = this.input.getCursorPos();
    moveCursor(process.stdout, 0, -rows);
    cursorTo(process.stdout, 0);
    clearScreenDown(process.stdout);
    // Readline moves up by as many rows before it draws the line again.
    process.stdout.write(`${styled}\n${'\n'.repeat(rows)}`);
    this.input.prompt(true);
  }
}
