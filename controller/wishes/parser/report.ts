import { MAX_WISH_GROUPS } from '../../../protocol/limits';
import type { Diagnostic } from '../../../protocol/wishes';

/** Collects what is wrong with a wish: each problem once, and of each kind as many as it may have groups. */
export class Report {
  private readonly kinds = new Map<string, Map<string, Diagnostic>>();

  error(line: number, code: string, message: string): void {
    this.add({ severity: 'error', line, code, message });
  }

  warn(line: number, code: string, message: string): void {
    this.add({ severity: 'warning', line, code, message });
  }

  /** In the order of their lines. */
  diagnostics(): Diagnostic[] {
    return [...this.kinds.values()].flatMap((found) => [...found.values()]).sort((a, b) => a.line - b.line);
  }

  private add(diagnostic: Diagnostic): void {
    const { severity, code, line, message } = diagnostic;
    const found = this.kinds.get(severity + code) ?? new Map<string, Diagnostic>();
    if (found.size < MAX_WISH_GROUPS) found.set(`${line} ${message}`, diagnostic);
    this.kinds.set(severity + code, found);
  }
}
