import { shellQuote } from '../../../protocol/text';
import { isLockfile } from '../../system/git/lockfiles';
import type { Git } from '../../system/git/run';
import type { GuardedValue } from '../settings/guarded';
import { DETECTORS, type Install, type ProjectFolder } from './installers';

/** Folders whose dependencies the project itself does not need. */
const ASIDE =
  /^(\..*|docs?|documentation|website|examples?|samples?|demos?|templates?|bench(marks?)?|tests?|fixtures|testdata|vendor|third[_-]party|node_modules)$/i;
/** More projects than this in one language are a collection, of which a team needs few. */
const MAX_FOLDERS = 4;

/** Stands among the trusted values for the user's choice to go without a detected set-up. */
export const NO_SETUP: GuardedValue = { file: '', key: 'teams.setup', value: 'false' };

/**
 * The commands that install a commit's dependencies. It reads the commit, since a worktree has no untracked lockfile.
 * A language that the top folder lacks is looked for one level down, as in `frontend/` and `backend/`.
 */
export async function installsAt(git: Git, commit: string): Promise<Install[]> {
  const top = await entriesIn(git, commit, []);
  const names = top.flatMap(({ file, isFolder }) => (isFolder && !ASIDE.test(file) ? file : []));
  const below = names.length === 0 ? [] : await entriesIn(git, commit, names);
  const ids = new Map([...top, ...below].map((entry) => [entry.file, entry]));
  const folderAt = (prefix: string): ProjectFolder => ({
    has: (name) => ids.has(prefix + name),
    read(name) {
      const entry = ids.get(prefix + name);
      return entry && !entry.isFolder ? git.run(['cat-file', 'blob', entry.id]) : Promise.resolve('');
    },
  });
  const projects = names.filter((name) =>
    below.some(
      ({ file }) => file === `${name}/requirements.txt` || (file.startsWith(`${name}/`) && isLockfile(file)),
    ),
  );
  const found = DETECTORS.map(async (detect) => {
    const own = await detect(folderAt(''));
    if (own) return [own];
    const nested: Install[] = [];
    for (const name of projects) {
      const one = await detect(folderAt(`${name}/`));
      if (!one) continue;
      const command = `(cd ${shellQuote(`./${name}`)} && ${one.command})`;
      if (nested.push({ ...one, file: `${name}/${one.file}`, command }) > MAX_FOLDERS) return [];
    }
    return nested;
  });
  return (await Promise.all(found)).flat();
}

/** An install as trust shows it. */
export function valueOf({ file, command }: Install): GuardedValue {
  return { file, key: 'teams.setup', value: command, isDetected: true };
}

/** The entries of these folders, or of the top one. A submodule counts as a folder. */
async function entriesIn(
  git: Git,
  commit: string,
  folders: string[],
): Promise<{ file: string; id: string; isFolder: boolean }[]> {
  const args = ['ls-tree', '-z', '--full-tree', commit, '--', ...folders.map((name) => `${name}/`)];
  return (await git.with({ GIT_LITERAL_PATHSPECS: '1' }).list(args)).map((line) => {
    const at = line.indexOf('\t');
    const [, type, id = ''] = line.slice(0, at).split(' ');
    return { file: line.slice(at + 1), id, isFolder: type !== 'blob' };
  });
}
