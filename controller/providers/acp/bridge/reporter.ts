import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import type { Fields } from '../../../../protocol/fields';
import { asFields, asText } from '../../../domain/log-format';
import type { BridgeReport, BridgeSpec } from '../wire';

/** Reports through the hook shim, which also keeps to the deny rules and spools while no controller runs. */
export class Reporter {
  private last: Promise<unknown> = Promise.resolve();

  constructor(private readonly spec: BridgeSpec) {}

  /** Resolves with the answer, which may be empty; with null if the hook failed. Reports arrive in order. */
  tell(report: BridgeReport, mode: '' | 'wait' | 'guard' = ''): Promise<Fields | null> {
    const answer = this.last.then(() => this.run(report, mode));
    this.last = answer;
    return answer;
  }

  /** For a report whose answer may wait for a person. Later ones go past it. */
  async ask(report: BridgeReport, signal: AbortSignal): Promise<Fields | null> {
    await this.last;
    return signal.aborted ? null : this.run(report, 'wait', signal);
  }

  /** Why nothing more may be spent, if that is so. */
  async budgetHalt(): Promise<string | null> {
    if (!existsSync(this.spec.budgetFile)) return null;
    const answer = await this.tell({ acp: 'spending' }, 'wait');
    return answer ? asText(answer.halt) || null : 'Genie could not check the budget.';
  }

  private run(report: BridgeReport, mode: string, signal?: AbortSignal): Promise<Fields | null> {
    return new Promise((resolve) => {
      const command = `exec ${this.spec.hookCommand} ${mode}`;
      const hook = execFile('/bin/sh', ['-c', command], { cwd: '/', signal }, (error, printed) => {
        try {
          resolve(error ? null : asFields(JSON.parse(printed || '{}')));
        } catch {
          resolve(null);
        }
      });
      hook.stdin?.on('error', () => undefined).end(JSON.stringify(report));
    });
  }
}
