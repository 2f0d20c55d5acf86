import { messageOf } from '../../../../protocol/errors';
import { oneLine } from '../../../../protocol/text';
import type { Entry } from '../../../../protocol/transcripts';
import { describeCall, type UsageRecord } from '../../../domain/log-format';
import type { ToolUse } from '../../../domain/tool-use';
import { LogFile } from './log-file';
import { MarkdownLines } from './markdown';
import type { Terminal } from './terminal';

/** In characters. The agent keeps its own conversation, so a cut here takes nothing from the model. */
const MAX_LOGGED = 2 ** 20;
const MAX_SHOWN = 20_000;
const RESULT_LINES = 4;
const LINE_WIDTH = 200;

function cut(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most)}… [${text.length - most} more characters]` : text;
}

/** Writes the conversation to the transcript, and shows it in the pane. */
export class Journal {
  /** What the model has said since the last entry, and the part of it that is not shown yet. */
  private said = '';
  private unshown = '';
  private markdown = new MarkdownLines();
  /** The pane's line for each call under way, and the call that it showed last. */
  private readonly headings = new Map<string, string>();
  private lastShown = '';
  private readonly log: LogFile;

  constructor(
    file: string,
    private readonly terminal: Terminal,
  ) {
    this.log = new LogFile(file, (error) =>
      terminal.print(`The transcript waits until it can be written: ${messageOf(error)}`, 'red'),
    );
  }

  showPrompt(text: string, isTyped: boolean): void {
    this.terminal.print(isTyped ? '' : `\n› ${cut(text, MAX_SHOWN)}\n`, 'cyan');
  }

  prompt(text: string, turn: string): void {
    this.add({ role: 'user', text, turn });
  }

  hear(chunk: string): void {
    if (this.said.length > MAX_LOGGED) return;
    this.said += cut(chunk, MAX_LOGGED);
    const text = this.unshown + cut(chunk, MAX_SHOWN);
    const end = text.lastIndexOf('\n');
    if (end >= 0) this.terminal.write(this.markdown.style(text.slice(0, end)));
    this.unshown = text.slice(end + 1);
  }

  /** Ends the model's message, and returns it. */
  flush(): string | null {
    const { said, unshown } = this;
    this.said = this.unshown = '';
    if (unshown.trim() !== '') this.terminal.write(this.markdown.style(unshown));
    this.markdown = new MarkdownLines();
    if (said.trim() === '') return null;
    this.add({ role: 'assistant', text: said });
    return said;
  }

  call(id: string, { tool: name, input, command, files }: ToolUse): void {
    this.flush();
    const text = describeCall(name, input);
    const edited = files?.access === 'Edit' && { files: files.paths };
    const toolCall = { id, name, input, ...(command !== undefined && { command }), ...edited };
    this.add({ role: 'tool_call', text, toolCall });
    const heading = oneLine(
      text.replaceAll(` ${process.cwd()}/`, ' ').replace(/\s*\n\s*/g, ' ⏎ '),
      LINE_WIDTH,
    );
    this.headings.set(id, heading);
    this.lastShown = id;
    this.terminal.print(`● ${heading}`, 'bold');
  }

  result(callId: string, text: string, isError: boolean, exitCode: number | undefined): void {
    const toolResult = { callId, ...(exitCode !== undefined && { exitCode }) };
    this.add({ role: 'tool_result', text: cut(text, MAX_LOGGED), toolResult, ...(isError && { isError }) });
    const lines = text.slice(0, MAX_SHOWN).trim().split('\n');
    const shown = lines.slice(0, RESULT_LINES).map((line) => `  ${oneLine(line, LINE_WIDTH)}`);
    const heading = this.headings.get(callId) ?? '';
    this.headings.delete(callId);
    if (text.trim() === '') return;
    // Calls that run side by side end in any order.
    if (callId !== this.lastShown) this.terminal.print(`○ ${heading}`, 'dim');
    this.lastShown = callId;
    this.terminal.print(
      [...shown, ...(lines.length > RESULT_LINES ? ['  …'] : [])].join('\n'),
      isError ? 'red' : 'dim',
    );
  }

  notice(text: string): void {
    this.flush();
    this.add({ role: 'user', text: `[${text}]`, isNotice: true });
    this.terminal.print(text, 'yellow');
  }

  error(text: string): void {
    this.flush();
    this.add({ role: 'assistant', text, isError: true });
    this.terminal.print(text, 'red');
  }

  usage(usage: Omit<UsageRecord, 'timestamp'>): void {
    this.log.append({ acp: 'usage', usage: { ...usage, timestamp: new Date().toISOString() } });
  }

  private add(entry: Omit<Entry, 'timestamp'>): void {
    this.log.append({ acp: 'entry', entry: { ...entry, timestamp: new Date().toISOString() } });
  }
}
