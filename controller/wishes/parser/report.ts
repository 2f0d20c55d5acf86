import type { Diagnostic } from '../../../protocol/wishes';

/** Collects what is wrong with a wish. */
export class Report {
  private readonly found = new Map<string, Diagnostic>();

  error(line: number, code: string, message: string): void {
    this.found.set(`${line} ${message}`, { severity: 'error', line, code, message });
  }

  warn(line: number, code: string, message: string): void {
    this.found.set(`${line} ${message}`, { severity: 'warning', line, code, message });
  }

  /** In the order of their lines, each once. */
  diagnostics(): Diagnostic[] {
    return [...this.found.values()].sort((a, b) => a.line - b.line);
  }
}
