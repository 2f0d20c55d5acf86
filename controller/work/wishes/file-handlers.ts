import { mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { GenieError, messageOf } from '../../../protocol/errors';
import type { WishCheck, WishFile } from '../../../protocol/wishes';
import type { Directory } from '../../state/agents/directory';
import type { Agent } from '../../entities/agent';
import type { Handlers } from '../../system/rpc/handlers';
import { isWithin } from '../../support/files';
import { checkName } from '../../support/names';
import { findWish, listWishes, readWish, WISH_FILE, wishesFolder, type WishPlaces } from './files';
import { followMovedWishes, type MovedWishDependencies } from './moved';
import { outlineOf } from './outline';

type WishFileHandlers = Pick<Handlers, 'wishes/new' | 'wishes/list' | 'wishes/check'>;

export function wishFileHandlers(deps: MovedWishDependencies & { directory: Directory }): WishFileHandlers {
  const { directory } = deps;
  return {
    'wishes/new': async ({ slug }, { caller }) => createWish(await directory.checkoutsOf(caller), slug),

    async 'wishes/list'(_params, { caller }) {
      await followMovedWishes(deps, await directory.workspaceOf(caller));
      const checks: WishCheck[] = [];
      for (const found of listWishes(await directory.checkoutsOf(caller))) {
        checks.push(await checkOrExplain(found));
        // Yield between wishes: a workspace may hold hundreds, and agents' hooks must not wait for them all.
        await setImmediate();
      }
      return checks;
    },

    async 'wishes/check'({ wish }, { caller }) {
      const found = findWish(await directory.checkoutsOf(caller), caller.cwd, wish);
      const agent = directory.agentOf(caller);
      if (agent) checkReach(agent, found.file);
      return check(found);
    },
  };
}

/** Where a new wish goes. Throws for a bad slug, and for one that is taken. */
export function placeForWish(checkouts: WishPlaces, slug: string): string {
  checkName('wish', slug);
  const existing = listWishes(checkouts).find((wish) => wish.slug.toLowerCase() === slug.toLowerCase());
  if (existing) {
    throw new GenieError(
      'already_exists',
      `The wish "${existing.slug}" already exists. Edit ${existing.file}, or choose another slug.`,
    );
  }
  return path.join(wishesFolder(checkouts[0]), slug, WISH_FILE);
}

function createWish(checkouts: WishPlaces, slug: string): WishFile {
  const file = placeForWish(checkouts, slug);
  try {
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, outlineOf(slug), { flag: 'wx' });
  } catch (error) {
    throw new GenieError(
      'invalid_folder',
      `Cannot write the wish: ${messageOf(error)}. Make sure that ${path.dirname(file)} can be a folder that you may write to.`,
    );
  }
  return { slug, file };
}

async function check(found: WishFile): Promise<WishCheck> {
  const { title, groups, diagnostics } = (await readWish(found)).wish;
  return {
    ok: diagnostics.every(({ severity }) => severity !== 'error'),
    ...found,
    title,
    groups: groups.map(({ id, title, line, dependsOn, checks, validation, role, provider }) => ({
      id,
      title,
      line,
      dependsOn,
      checks,
      validation,
      role,
      provider,
    })),
    diagnostics,
  };
}

/** Reports an unreadable wish as a diagnostic, so that it does not keep the others from being listed. */
export async function checkOrExplain(found: WishFile): Promise<WishCheck> {
  try {
    return await check(found);
  } catch (error) {
    if (!(error instanceof GenieError)) throw error;
    const problem = { line: 1, code: error.code.replace('_', '-'), message: error.message };
    return {
      ok: false,
      ...found,
      title: found.slug,
      groups: [],
      diagnostics: [{ severity: 'error', ...problem }],
    };
  }
}

/** Limits the files that an agent may check. It needs no approval for that, so it could otherwise read any file. */
function checkReach({ workspace, cwd, options }: Agent, file: string): void {
  const places = [workspace, cwd, ...(options.checkouts ?? [])];
  const real = realpathSync.native(file);
  if (/\.md$/i.test(real) && places.some((folder) => isWithin(folder, real))) return;
  throw new GenieError(
    'forbidden',
    'An agent may check only Markdown files in its workspace or its own folder. Put the wish there.',
  );
}
