import type { RewindCommit, RewindPlan } from '../../protocol/methods/rewinds';
import type { ChangedFile } from '../../protocol/review';
import { firstLines, oneLine, plural, revealed } from '../../protocol/text';

/** A dialog does not scroll. */
const MAX_LISTED = 8;
const LINE_WIDTH = 90;

const EFFECTS: Record<ChangedFile['change'], string> = {
  added: 'comes back',
  modified: 'is put back',
  deleted: 'is removed',
  renamed: 'gets its name back',
};

/** What a rewind would do, with what makes it risky first. Unless `isWhole`, its lists are cut to fit a dialog. */
export function describeRewind(plan: RewindPlan, { isWhole = false } = {}): string {
  const listed = isWhole ? wholeList : shortList;
  const { agent, files, commits, restoredCommits, conversation, needsForce, warnings } = plan;
  const commitLine = ({ id, subject }: RewindCommit): string => `${id.slice(0, 7)} ${subject}`;
  return [
    needsForce.join(' '),
    listed(
      `It changes ${plural(files.length, 'file')}:`,
      files.map(({ path, change }) => `${path} ${EFFECTS[change]}`),
    ) || 'No file changes.',
    listed(`It takes ${plural(commits.length, 'commit')} off the branch:`, commits.map(commitLine)),
    listed(`It brings back ${plural(restoredCommits.length, 'commit')}:`, restoredCommits.map(commitLine)),
    warnings.join(' '),
    conversation === 'rewound'
      ? 'The conversation goes back too. You can undo all of this.'
      : `${agent.name} keeps its conversation, and is told what was undone. You can undo all of this.`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

function wholeList(heading: string, lines: string[]): string {
  if (lines.length === 0) return '';
  return [heading, ...lines.map((line) => `• ${oneLine(revealed(line), Infinity)}`)].join('\n');
}

function shortList(heading: string, lines: string[]): string {
  if (lines.length === 0) return '';
  const items = lines.map((line) => `• ${oneLine(revealed(line), LINE_WIDTH)}`);
  return [heading, ...firstLines(items, MAX_LISTED)].join('\n');
}
