export type ControlMessage =
  { type: 'reply'; lines: string[]; failed: boolean } | { type: 'notification'; line: string };

/** Splits the output of a control-mode client into replies and notifications. */
export class ControlParser {
  private partial = '';
  private block: { guard: string; lines: string[] } | null = null;

  push(chunk: string): ControlMessage[] {
    const lines = (this.partial + chunk).split('\n');
    this.partial = lines.pop() ?? '';
    return lines.flatMap((line) => this.read(line) ?? []);
  }

  private read(line: string): ControlMessage | null {
    if (!this.block) {
      if (!line.startsWith('%begin ')) return { type: 'notification', line };
      this.block = { guard: line.slice('%begin '.length), lines: [] };
      return null;
    }
    // A captured screen can hold lines that look like an end, so the whole guard must match.
    const { guard, lines } = this.block;
    const failed = line === `%error ${guard}`;
    if (!failed && line !== `%end ${guard}`) {
      lines.push(line);
      return null;
    }
    this.block = null;
    // The last field is 0 for what this client didn't send: its start-up command, and hooks.
    return guard.endsWith(' 0') ? null : { type: 'reply', lines, failed };
  }
}
