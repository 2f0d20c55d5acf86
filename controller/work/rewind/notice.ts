import type { RewindPlan } from '../../../protocol/methods/rewinds';
import { oneLine } from '../../../protocol/text';
import type { Checkpoint } from '../../entities/checkpoint';
import { someOf } from '../../system/git/changes';

const MAX_NAMED = 50;

/** For a model that keeps the turns which were undone. */
export function noticeOf(
  { files, commits, restoredCommits }: RewindPlan,
  { prompt, reason }: Checkpoint,
): string {
  const line = (label: string, names: string[]): string[] =>
    names.length > 0 ? [`${label}: ${someOf(names, MAX_NAMED)}`] : [];
  const paths = (...changes: string[]): string[] =>
    files.filter(({ change }) => changes.includes(change)).map(({ path }) => path);
  const point =
    reason === null
      ? `before the message that began "${oneLine(prompt.text, 200)}". Disregard that message and all that followed it`
      : `how it was ${reason}. That rewind is taken back: the work that it undid counts again, and what you did since does not`;
  return [
    `Your work has been rewound to ${point}.`,
    ...line('Files put back as they were', paths('added', 'modified')),
    ...line('Files deleted', paths('deleted')),
    ...line(
      'Commits taken off your branch',
      commits.map(({ subject }) => subject),
    ),
    ...line(
      'Commits back on your branch',
      restoredCommits.map(({ subject }) => subject),
    ),
    'Do not redo any of it now. Wait for the next message, and read a file again before you change it.',
  ].join('\n');
}
