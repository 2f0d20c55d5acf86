import { createPatch } from 'diff';
import { revealed } from '../../../../protocol/text';
import { asText } from '../../../domain/log-format';
import type { Dialog } from '../../../domain/provider-signals';
import type { ToolUse } from '../../../domain/tool-use';
import { readIfReadable } from '../../../support/files';
import type { Style, Terminal } from './terminal';

const DIFF_PATIENCE_MS = 500;
const DIFF_STYLES: Record<string, Style> = { '+': 'green', '-': 'red', '@': 'dim' };

/** The one dialog that the pane has open, for a person there or for the controller to answer. */
export class Dialogs {
  private open: { dialog: Dialog; since: number; settle: (index: number | null) => void } | null = null;

  constructor(
    private readonly terminal: Terminal,
    private readonly onChange: () => void,
  ) {}

  get current(): Dialog | null {
    return this.open?.dialog ?? null;
  }

  /** Resolves with the index of the chosen option; with null once `signal` has closed it. */
  ask(dialog: Dialog, call?: ToolUse, signal?: AbortSignal): Promise<number | null> {
    const { terminal } = this;
    terminal.print(`\n${dialog.text}`, ['bold', 'yellow']);
    if (call) this.printCall(call);
    terminal.print(dialog.options.map((label, index) => `  ${index + 1}. ${label}`).join('   '), 'yellow');
    return new Promise((resolve) => {
      const close = (): void => settle(null);
      const settle = (index: number | null): void => {
        signal?.removeEventListener('abort', close);
        this.open = null;
        this.onChange();
        resolve(index);
      };
      signal?.addEventListener('abort', close);
      this.open = { dialog, since: performance.now(), settle };
      this.onChange();
    });
  }

  /** False unless the dialog with this text is open, and has that option. */
  answer(text: string, index: number): boolean {
    if (this.open?.dialog.text !== text || this.open.dialog.options[index] === undefined) return false;
    this.open.settle(index);
    return true;
  }

  /** Whether a typed line was the answer. One that was begun before the dialog opened never is. */
  takes(line: string, begunAt: number): boolean {
    if (!this.open || begunAt < this.open.since) return false;
    const word = line.trim().toLowerCase();
    const number = /^y(es)?$/.test(word) ? 1 : /^no?$/.test(word) ? 2 : Number(word);
    return this.answer(this.open.dialog.text, number - 1);
  }

  private printCall(call: ToolUse): void {
    if (call.command !== undefined) {
      this.terminal.print(`$ ${revealed(call.command)}`, 'bold');
      return;
    }
    if (call.files) this.terminal.print(revealed(call.files.paths.join('\n')), 'bold');
    for (const line of changeOf(call).split('\n'))
      this.terminal.print(revealed(line), DIFF_STYLES[line[0] ?? '']);
  }
}

function changeOf({ tool, input }: ToolUse): string {
  if (tool === 'apply_patch') return asText(input.command);
  const diff = (before: string, after: string): string | undefined =>
    createPatch('', before, after, '', '', { timeout: DIFF_PATIENCE_MS })
      ?.replace(/^[^@]*/, '')
      .trimEnd();
  const isEdit = tool === 'Write' || tool === 'Edit';
  const before = tool === 'Write' ? readIfReadable(asText(input.file_path)) : asText(input.old_string);
  return (
    (isEdit ? diff(before, asText(input.content ?? input.new_string)) : undefined) ??
    JSON.stringify(input, null, 2)
  );
}
