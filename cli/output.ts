import { fstatSync, writeSync } from 'node:fs';
import { systemCodeOf } from '../protocol/errors';
import { visible } from '../protocol/text';

const COLORS = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 } as const;
export type Color = keyof typeof COLORS;

/** Text with a colour. Colour is added last, so every printed character can be treated as untrusted. */
export type Span = string | { text: string; color: Color };
export type Line = Span | Span[];

const STDOUT = 1;
const STDERR = 2;
const FULL_PIPE_WAIT_MS = 2;

const closed = new Set<number>();

/** Results on stdout, everything else on stderr. */
export class Output {
  json = false;
  color = true;
  /** False with `--no-input`. */
  mayAsk = true;

  /** False once the reader of stdout has gone, which is when a stream should end. */
  get isRead(): boolean {
    return !closed.has(STDOUT);
  }

  /** Prints `value` with `--json`, else the lines for people. */
  result(value: unknown, lines: () => Line[]): void {
    if (this.json) write(STDOUT, `${toJson(value)}\n`);
    else this.print(STDOUT, lines());
  }

  /** Progress or advice for people. */
  note(line: Line): void {
    this.print(STDERR, [line]);
  }

  /** A nicety for a person at a terminal; scripts and agents are spared it. */
  hint(text: string): void {
    if (!this.json && isTerminal(STDERR)) this.note({ text, color: 'dim' });
  }

  warn(message: string): void {
    this.note([{ text: 'warning:', color: 'yellow' }, ` ${message}`]);
  }

  /** Prints `text` as it is, even with `--json`. */
  text(text: string): void {
    write(STDOUT, text);
  }

  private print(descriptor: number, lines: Line[]): void {
    const colored = this.color && wantsColor(descriptor);
    const paint = (span: Span): string => {
      if (!colored) return typeof span === 'string' ? span : span.text;
      return typeof span === 'string'
        ? visible(span)
        : `\x1b[${COLORS[span.color]}m${visible(span.text)}\x1b[0m`;
    };
    let text = '';
    for (const line of lines) {
      if (Array.isArray(line)) for (const span of line) text += paint(span);
      else text += paint(line);
      text += '\n';
    }
    // Without colours of our own in it, one pass serves a table of any length.
    write(descriptor, colored ? text : visible(text));
  }
}

export function isTerminal(descriptor: number): boolean {
  // The cheap question first: pipes and files, which scripts and agents use, need no `tty` module.
  return fstatSync(descriptor).isCharacterDevice() && process.getBuiltinModule('node:tty').isatty(descriptor);
}

function wantsColor(descriptor: number): boolean {
  return !process.env.NO_COLOR && process.env.TERM !== 'dumb' && isTerminal(descriptor);
}

/** JSON leaves C1 controls and reordering marks bare, and a terminal would act on them. */
export function toJson(value: unknown): string {
  return JSON.stringify(value).replace(
    /[\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** Synchronous, so that exiting cuts nothing off, and without the cost of setting up `process.stdout`. */
function write(descriptor: number, text: string): void {
  const bytes = Buffer.from(text);
  for (let written = 0; written < bytes.length;) {
    try {
      written += writeSync(descriptor, bytes, written);
    } catch (error) {
      // The reader has seen enough, as `head` does. The command still finishes its work.
      if (systemCodeOf(error) === 'EPIPE') {
        closed.add(descriptor);
        return;
      }
      if (systemCodeOf(error) !== 'EAGAIN') throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, FULL_PIPE_WAIT_MS);
    }
  }
}
