import { addresseesOf, describeStopped } from '../../protocol/chat';
import type { Receipt } from '../../protocol/messages';
import type { DoctorCheck, TrustView } from '../../protocol/methods/workspace';
import { visible } from '../../protocol/text';

const MARKS: Record<DoctorCheck['state'], string> = { ok: '✓', warning: '!', error: '✗' };

export function describeReceipt(receipt: Receipt): string {
  const { state, detail, stopped = [] } = receipt;
  const to = addresseesOf(receipt);
  switch (state) {
    case 'delivered':
      return `Delivered to ${to}.`;
    case 'sent':
      return `Sent to ${to}, which has not confirmed it yet.`;
    case 'queued':
      return `Queued for ${to}. ${stopped.length > 0 ? describeStopped(stopped) : (detail ?? '')}`.trim();
    case 'failed':
      return `The message did not reach ${receipt.to}. ${detail ?? ''}`.trim();
  }
}

export function doctorReport(checks: DoctorCheck[]): string {
  const width = Math.max(...checks.map(({ name }) => name.length)) + 2;
  const lines = checks.map(({ name, state, detail, remedy }) => {
    const text = remedy ? `${detail}\n→ ${remedy}` : detail;
    return `${MARKS[state]} ${name.padEnd(width)}${text.replaceAll('\n', `\n  ${' '.repeat(width)}`)}`;
  });
  const troubled = checks.filter(({ state }) => state !== 'ok').map(({ name }) => name);
  const verdict = troubled.length === 0 ? 'Everything is in order.' : `Look at: ${troubled.join(', ')}.`;
  return [verdict, '', ...lines, ''].join('\n');
}

/** Whole values, never shortened: the end of a command matters as much as its start. */
export function trustCoverage({ state, values }: TrustView): string {
  const intro = {
    untrusted:
      'Agents in a trusted repository skip their own "trust this folder" dialog, so its settings for their programs apply.',
    changed: 'Its settings have changed since you trusted it.',
    trusted: 'You trust it, but have not yet agreed to this set-up.',
  }[state];
  const indented = (value: string): string => value.replaceAll('\n', '\n    ');
  const installs = values.flatMap(({ file, value, isDetected }) =>
    isDetected ? `For ${file}: ${indented(value)}` : [],
  );
  const settings = values.flatMap(({ file, key, value, isDetected }) =>
    isDetected ? [] : `${file}: ${key} = ${indented(value)}`,
  );
  const parts = [
    installs.length > 0 &&
      `Genie sets up each new worktree with this, which runs the project's install scripts with your rights:\n${installs.join('\n')}`,
    settings.length > 0 &&
      `These values run commands or widen permissions. Changing one needs trust again:\n${settings.join('\n')}`,
    values.length === 0 && 'Nothing in its Genie settings runs a command or widens permissions.',
  ];
  return visible([intro, ...parts.filter(Boolean)].join('\n\n'));
}
