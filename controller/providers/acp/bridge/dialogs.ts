import { createPatch } from 'diff';
import { revealed } from '../../../../protocol/text';
import { asText } from '../../../domain/log-format';
import type { Dialog } from '../../../domain/provider-signals';
import type { ToolUse } from '../../../domain/tool-use';
import { readIfReadable } from '../../../support/files';
import type { Style, Terminal } from './terminal';

const DIFF_PATIENCE_MS = 500;
const DIFF_STYLES: Record<string, Style> = { '+': 'green', '-': 'red', '@': 'dim' };

export interface Choice {
  index: number;
  /** What a person typed after "no". */
  reason?: string | undefined;
}

/** The one dialog that the pane has open, for a person there or for the controller to answer. */
export class Dialogs {
  private open: { dialog: Dialog; since: number; settle: (choice: Choice | null) => void } | null = null;

  constructor(
    private readonly terminal: Terminal,
    private readonly onChange: () => void,
  ) {}

  get current(): Dialog | null {
    return this.open?.dialog ?? null;
  }

  /** Resolves with what was chosen; with null once `signal` has closed it. */
  ask(dialog: Dialog, call?: ToolUse, signal?: AbortSignal): Promise<Choice | null> {
    const { terminal } = this;
    terminal.print(`\n${dialog.text}`, ['bold', 'yellow']);
    if (call) this.printCall(call);
    terminal.print(dialog.options.map((label, index) => `  ${index + 1}. ${label}`).join('   '), 'yellow');
    return new Promise((resolve) => {
      const close = (): void => settle(null);
      const settle = (choice: Choice | null): void => {
        signal?.removeEventListener('abort', close);
        this.open = null;
        this.onChange();
        resolve(choice);
      };
      signal?.addEventListener('abort', close);
      this.open = { dialog, since: performance.now(), settle };
      this.onChange();
    });
  }

  /** False unless the dialog with this text is open, and has that option. */
  answer(text: string, index: number, reason?: string): boolean {
    if (this.open?.dialog.text !== text || this.open.dialog.options[index] === undefined) return false;
    this.open.settle({ index, reason });
    return true;
  }

  /** Whether a typed line was the answer. One that was begun before the dialog opened never is. */
  takes(line: string, begunAt: number): boolean {
    if (!this.open || begunAt < this.open.since) return false;
    const word = line.trim().toLowerCase();
    // "No need to ask" is no refusal.
    const refusal = /^no?(?:[,.:;!]\s*(.*))?$/is.exec(line.trim());
    const number = /^y(es)?$/.test(word) ? 1 : refusal ? 2 : Number(word);
    return this.answer(this.open.dialog.text, number - 1, refusal?.[1]);
  }

  /** Whoever has answered, the pane must not look as if it still asked. */
  tellOutcome(isAllowed: boolean): void {
    this.terminal.print(isAllowed ? '  ✓ Allowed\n' : '  ✗ Not allowed\n', isAllowed ? 'green' : 'red');
  }

  private printCall(call: ToolUse): void {
    if (call.command !== undefined) {
      this.terminal.print(`$ ${revealed(call.command)}`, 'bold');
      if (call.input.workdir) this.terminal.print(`  in ${revealed(asText(call.input.workdir))}`, 'bold');
      return;
    }
    if (call.files) this.terminal.print(revealed(call.files.paths.join('\n')), 'bold');
    if (call.input.replace_all) this.terminal.print('Everywhere in the file:', 'bold');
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
  // A part of a file need not end a line, and the diff would remark on that.
  const end = tool === 'Edit' ? '\n' : '';
  return (
    (isEdit ? diff(before + end, asText(input.content ?? input.new_string) + end) : undefined) ??
    JSON.stringify(input, null, 2)
  );
}
