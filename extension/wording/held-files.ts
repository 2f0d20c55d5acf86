import type { TeamStatus } from '../../protocol/runs';
import { plural, revealed } from '../../protocol/text';

const MAX_GROUNDS_LENGTH = 2000;

/** A notification has no line breaks, which would run the findings together. */
export function asSentences(grounds: string): string {
  return grounds.replaceAll(':\n- ', ' in ').replaceAll('\n- ', '; ').replace(/\.?\n/g, '. ');
}

/** What a run says about its held files. A group can be blocked while its team is not. */
export function groundsOf(status: TeamStatus): string {
  if (status.cause !== undefined) return status.cause;
  return [...status.groups, ...status.fixes]
    .flatMap(({ state, detail }) => (state === 'blocked' ? (detail ?? []) : []))
    .join('\n');
}

export function fileName(file: string): string {
  return revealed(file).replaceAll('\n', '\\n');
}

export function leaveRequest(files: string[], grounds: string): { question: string; detail: string } {
  const names = files.map(fileName).join(', ');
  const [subject, it] = files.length === 1 ? [names, 'it'] : [plural(files.length, 'file'), 'each'];
  const shown = grounds.length > MAX_GROUNDS_LENGTH ? `${grounds.slice(0, MAX_GROUNDS_LENGTH)}…` : grounds;
  return {
    question: `Let ${subject} through?`,
    detail: [
      `Genie holds back ${names}, for a secret or for size.`,
      revealed(shown),
      `Once let through, ${it} is pushed with whatever it holds. A secret that was pushed can't be taken back.`,
    ]
      .filter(Boolean)
      .join('\n\n'),
  };
}
