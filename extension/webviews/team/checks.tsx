import type { ComponentChildren, VNode } from 'preact';
import type { CheckLog, Concern, FinalCheck, TaskView } from '../../../protocol/runs';
import { visible } from '../../../protocol/text';
import type { Look } from '../../wording/agent';
import { lookOfCheck, lookOfOutcome, lookOfResult } from '../../wording/evidence';
import { Icon, State } from '../shared/controls';
import { formatTime } from '../shared/time';

interface Evidence {
  log: CheckLog | null;
  concerns: Concern[];
}

export function TaskChecks({ task, log, concerns }: Evidence & { task: TaskView }): VNode | null {
  if (!log && task.checks.length === 0) return null;
  const own = concerns.filter(({ group }) => group === task.id);
  const rows = task.checks.map((check) => ({ command: check.command, look: lookOfCheck(check, task, own) }));
  return (
    <Checks outcome={log && lookOfOutcome('Validation', log.passed, own)} rows={rows} log={log}>
      {log && formatTime(log.at)}
    </Checks>
  );
}

export function FinalChecks({ final, log, concerns }: Evidence & { final: FinalCheck }): VNode {
  const rows = final.checks.map(({ command, result }) => ({ command, look: lookOfResult(result) }));
  return (
    <Checks outcome={lookOfOutcome('Final check', final.passed, concerns)} rows={rows} log={log}>
      on <code>{final.commit.slice(0, 7)}</code>
    </Checks>
  );
}

interface ChecksProps {
  /** Null until they have run on the work. */
  outcome: Look | null;
  rows: { command: string; look: Look }[];
  log: CheckLog | null;
  /** Beside the heading. */
  children: ComponentChildren;
}

function Checks({ outcome, rows, log, children }: ChecksProps): VNode {
  return (
    <>
      <div class="box-head">
        <h3>{outcome ? <State look={outcome} /> : 'Validation'}</h3>
        <span class="muted">{children}</span>
      </div>
      {rows.length > 0 && (
        <ul class="checks" aria-label="Checks">
          {rows.map(({ command, look }) => (
            <li>
              <span class="mono">{visible(command.trim())}</span>{' '}
              <span class="evidence">
                <Icon {...look} />
                {look.words}
              </span>
            </li>
          ))}
        </ul>
      )}
      {log?.output && (
        <details open={!log.passed}>
          <summary class="muted">Output</summary>
          <pre class="check" tabIndex={0}>
            <span>{visible(log.output)}</span>
          </pre>
        </details>
      )}
    </>
  );
}
