// Finds the pre-push hook that belongs to a checkout. Many a hook finds the files to check by its own path.
import { cpSync, existsSync, lstatSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { canonical } from '../../../protocol/paths';
import { isWithin } from '../../support/files';
import { findProgram } from '../../support/programs';
import type { Git } from './run';
import { gitFoldersOf } from './workspace';

/** The lines of the hook that Git LFS installs. It reads no files, and the push does its upload anyway. */
const LFS_LINE = /^(#.*|command -v git-lfs .*exit 2; \}|git lfs pre-push "\$@"|)$/;
const HUSKY_FOLDER = '.husky/_';

/** Where a hook is: by its path within each checkout, if it has one, and as the main checkout has it. */
export interface HookPlace {
  inCheckout: string | null;
  inMain: string;
}

export async function placeOfHook(git: Git): Promise<HookPlace> {
  const root = canonical(git.cwd);
  const folder = canonical(path.resolve(root, await git.run(['rev-parse', '--git-path', 'hooks'])));
  const inMain = path.join(folder, 'pre-push');
  const isAmongFiles = isWithin(root, folder) && !isWithin((await gitFoldersOf(git)).commonDir, folder);
  return { inCheckout: isAmongFiles ? path.relative(root, inMain) : null, inMain };
}

/** False where no hook would look at the files, which saves a checkout and its set-up. */
export async function mayCheck(
  git: Git,
  { inCheckout, inMain }: HookPlace,
  commit: string,
): Promise<boolean> {
  const isCommitted = async (file: string): Promise<boolean> =>
    (await git.run(['ls-tree', '--name-only', commit, '--', file])) !== '';
  // Husky has a stub for every hook, which looks for the script beside its folder.
  if (inCheckout?.endsWith(`${HUSKY_FOLDER}/pre-push`)) {
    const script = (stub: string): string => path.join(stub, '../../pre-push');
    return existsSync(script(inMain)) || isCommitted(script(inCheckout));
  }
  if (inCheckout !== null && (await isCommitted(inCheckout))) return true;
  if (findProgram(inMain, '') === null) return false;
  return !readFileSync(inMain, 'utf8')
    .split('\n')
    .every((line) => LFS_LINE.test(line));
}

/** The hook to run in `checkout`, if there is one. It may leave an untracked folder there. */
export function hookFor({ inCheckout, inMain }: HookPlace, checkout: string): string | null {
  const own = inCheckout === null ? standIn(inMain, checkout) : path.join(checkout, inCheckout);
  return findProgram(own, '') ?? findProgram(inMain, '');
}

/** From `.git/hooks`, a link or a script reaches the user's files by `../..`. From a copy, it reaches the checkout's. */
function standIn(hook: string, checkout: string): string {
  const leadsOut = lstatSync(hook).isSymbolicLink() || readFileSync(hook, 'utf8').includes('../..');
  if (!leadsOut || !hook.endsWith('/.git/hooks/pre-push')) return hook;
  const folder = mkdtempSync(path.join(checkout, '.git-'));
  writeFileSync(path.join(folder, '.gitignore'), '*\n');
  cpSync(path.dirname(hook), path.join(folder, 'hooks'), { recursive: true, verbatimSymlinks: true });
  return path.join(folder, 'hooks/pre-push');
}
