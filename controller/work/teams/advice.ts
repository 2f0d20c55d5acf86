import { existsSync } from 'node:fs';
import path from 'node:path';
import type { Team } from '../../entities/team';
import { isBare } from '../../system/git/checkouts';
import { someOf } from '../../system/git/changes';
import { hookWarnings } from '../../system/git/hook-files';
import { copiedFiles, INCLUDE_FILE } from '../../system/git/local-files';
import type { Git } from '../../system/git/run';
import { submoduleWarnings } from '../../system/git/submodules/follow';
import type { Teams } from '../../state/teams/teams';
import { setupCommandOf } from './setup-command';

/** More than this many may not fit on a command line. */
const MAX_NAMES = 200;

/** What keeps a new team's worktree from being ready to run, each with its remedy. */
export async function adviceFor(teams: Teams, team: Team): Promise<string[]> {
  const { settings } = teams.deps;
  const main = teams.gitOf(team);
  const [own] = teams.checkoutsOf(team);
  return [
    ...settings.forWorkspace(team.workspace).warnings,
    ...settings.overruledIn(team.workspace, [own]),
    ...(isBare(main.cwd) ? [noCheckout(team)] : []),
    ...(await hookWarnings(main.at(team.worktree))),
    ...(await submoduleWarnings(main.at(team.worktree))),
    ...(await setupCommandOf(teams, team)).omissions,
    ...(await proposeIncludes(main.at(own), main.at(team.worktree))),
  ];
}

function noCheckout({ workspace }: Team): string {
  return `${workspace} is bare, and genie knows no checkout of yours to read settings, roles and local files from. Only the committed deny and ask rules apply. Run genie in a worktree of your own.`;
}

/** Advice about the files that a worktree lacks, or has but could commit. */
async function proposeIncludes(main: Git, worktree: Git): Promise<string[]> {
  const copied = await copiedFiles(worktree);
  if ([main, worktree].some(({ cwd }) => existsSync(path.join(cwd, INCLUDE_FILE))) || copied.size > 0) {
    const listing = ['--literal-pathspecs', 'ls-files', '-z', '--others', '--exclude-standard', '--'];
    // Asked by name, git does not look at every file.
    const names = new Set([...copied].map((file) => (copied.size > MAX_NAMES ? '.' : file)));
    const others = names.size === 0 ? [] : await worktree.list([...listing, ...names]);
    const exposed = others.filter((file) => copied.has(file));
    if (exposed.length === 0) return [];
    return [
      `${INCLUDE_FILE} copied ${someOf(exposed)}, which git does not ignore. If an agent commits it, a wish takes it out again, but 'genie team pr' without a wish refuses the branch. Add it to .gitignore.`,
    ];
  }
  if ((await main.run(['rev-parse', '--is-inside-work-tree'])) !== 'true') return [];
  const ignored = await main.list(['ls-files', '-z', '-o', '-i', '--exclude-standard', '--directory']);
  const missing = ignored.filter((file) => /(^|\/)\.env(\.[^/]+)?$/.test(file));
  if (missing.length === 0) return [];
  return [
    `The worktree lacks ${someOf(missing)}, which git ignores. To have it copied into each new worktree, list it in ${path.join(main.cwd, INCLUDE_FILE)}.`,
  ];
}
