import type { Command } from 'commander';
import { newsOfMerge } from '../../protocol/endings';
import type { Params } from '../../protocol/methods';
import type { TeamChanges } from '../../protocol/runs';
import { oneLine, plural } from '../../protocol/text';
import { optionalText } from '../arguments';
import { command } from '../command';
import type { Line } from '../output';
import type { Session } from '../session';
import { ALLOW_FILE, NEW_FILES } from './options';

type MergeFlags = Omit<Params<'merging/merge'>, 'team' | 'allowFiles'> & { allowFile?: string[] };

const MAX_LISTED = 20;
const SLOW_MS = 2000;

export function addMerge(teams: Command, session: Session): void {
  command(
    teams,
    'merge <team>',
    'commit what is left, and merge the team into its base; nothing is pushed',
    'team merge auth-fix',
    'team merge auth-fix --squash --check "npm test"',
  )
    .option('--squash', 'make it one commit')
    .option('--check <command>', 'merge only if this passes on the merged result')
    .option('--message <text>', 'the message of the commits that genie makes; - reads it from standard input')
    .option(...NEW_FILES)
    .option(...ALLOW_FILE)
    .option('--hand-over', "have the team's agent resolve a conflict")
    .action(async (team: string, { allowFile, message, ...flags }: MergeFlags) => {
      const { out } = session;
      const params = { ...flags, team, allowFiles: allowFile, message: await optionalText(message) };
      const notice = 'Still working: the merge is made, set up and checked in a checkout of its own.';
      const slow = setTimeout(() => out.hint(notice), SLOW_MS).unref();
      // Not sent twice: the git of a controller that died may still be moving the checkout.
      const merged = await session.requestOnce('merging/merge', params).finally(() => clearTimeout(slow));
      const ok = merged.outcome !== 'handed-over';
      const news = newsOfMerge(merged);
      for (const warning of merged.warnings) out.warn(warning);
      out.result({ ok, ...(!ok && { error: 'merge_conflict', message: news }), ...merged }, () => [
        news,
        ...listed(merged.files.map((file) => `  ${oneLine(file, 200)}`)),
      ]);
      if (!ok) process.exitCode = 1;
      else out.hint(`Nothing was pushed. Remove its worktree with 'genie team disband ${team}'.`);
    });
}

/** What a team has that its base lacks, and how to land it. */
export function changeLines(team: string, { base, commits, files, uncommitted }: TeamChanges): Line[] {
  if (commits.length + files.length === 0) return [`It has nothing to merge into ${base}.`];
  const open = new Set(uncommitted);
  return [
    {
      text: `Not in ${base}: ${plural(commits.length, 'commit')}, ${plural(files.length, 'file')}`,
      color: 'bold',
    },
    ...listed(
      commits.map(({ id, subject }) => [
        '  ',
        { text: id.slice(0, 8), color: 'dim' },
        `  ${oneLine(subject, 100)}`,
      ]),
    ),
    ...listed(
      files.map(({ change, path }) => [
        `  ${change.padEnd(8)}  ${oneLine(path, 200)}`,
        { text: open.has(path) ? '  uncommitted' : '', color: 'yellow' },
      ]),
    ),
    '',
    `Land it with 'genie team merge ${team}', or propose it with 'genie team pr ${team}'.`,
  ];
}

function listed(lines: Line[]): Line[] {
  const more = lines.length - MAX_LISTED;
  return more > 0 ? [...lines.slice(0, MAX_LISTED), `  and ${more} more`] : lines;
}
