import { readdirSync, statSync } from 'node:fs';
import path from 'node:path';
import { GenieError, messageOf } from '../../../protocol/errors';
import { MAX_WISH_BYTES } from '../../../protocol/limits';
import { oneLine } from '../../../protocol/text';
import type { Wish, WishFile } from '../../../protocol/wishes';
import { namesIn } from '../../support/folders';
import { suggestion } from '../../support/names';
import { readTextFile } from '../../support/text-file';
import { locateWishAside } from './parser/aside';
import { formatOfName, notMarkdown } from './parser/formats';
import { WISH_TOO_LARGE } from './parser/parse';

export const WISH_FILE = 'WISH.md';

export interface LoadedWish extends WishFile {
  text: string;
  wish: Wish;
}

export function wishesFolder(checkout: string): string {
  return path.join(checkout, '.genie', 'wishes');
}

/** The user's checkouts, of which the first has the say. */
export type WishPlaces = [string, ...string[]];

/** The wishes in these checkouts, by slug. */
export function listWishes(checkouts: WishPlaces): WishFile[] {
  const all = checkouts.map(wishesFolder).flatMap(wishesIn);
  const bySlug = new Map(all.toReversed().map((wish) => [wish.slug, wish]));
  return all.filter((wish) => bySlug.get(wish.slug) === wish);
}

function wishesIn(folder: string): WishFile[] {
  return namesIn(folder).flatMap((slug) => {
    const file = wishIn(path.join(folder, slug));
    return file === undefined ? [] : { slug, file };
  });
}

/** Reads a wish of the workspace by its slug, or any file or wish folder by its path from `cwd`. */
export function loadWish(checkouts: WishPlaces, cwd: string, slugOrPath: string): Promise<LoadedWish> {
  return readWish(findWish(checkouts, cwd, slugOrPath));
}

export async function readWish({ slug, file }: WishFile): Promise<LoadedWish> {
  const format = formatOfName(file);
  if (format !== undefined) throw new GenieError('invalid_wish', `${file}: ${notMarkdown(format)}`);
  const text = readText(file);
  const { wish } = await locateWishAside(text);
  const excess = wish.diagnostics.find(({ code }) => code === 'limit-exceeded');
  if (excess) throw new GenieError('limit_exceeded', `${file}: ${excess.message}`);
  return { slug, file, text, wish: { ...wish, title: wish.title || slug } };
}

export function findWish(checkouts: WishPlaces, cwd: string, slugOrPath: string): WishFile {
  const known = listWishes(checkouts);
  const named =
    known.find(({ slug }) => slug === slugOrPath) ??
    known.find(({ slug }) => slug.toLowerCase() === slugOrPath.toLowerCase());
  if (named) return named;

  const given = path.resolve(cwd, slugOrPath);
  const file = isFile(given) ? given : wishIn(given);
  if (file !== undefined) return wishFileAt(file);
  const slugs = known.map(({ slug }) => slug);
  throw new GenieError(
    'not_found',
    /\/|\.md$/i.test(slugOrPath)
      ? `There is no wish at ${oneLine(given, 300)}. Name a Markdown file, or a folder with a ${WISH_FILE}.`
      : `There is no wish "${oneLine(slugOrPath, 80)}" in ${wishesFolder(checkouts[0])}.${suggestion(slugOrPath, slugs) || " List them with 'genie wish ls', or start one with 'genie wish new <slug>'."}`,
  );
}

export function wishFileAt(file: string): WishFile {
  const { dir, base, name } = path.parse(file);
  return { slug: isWishName(base) ? path.basename(dir) : name, file };
}

function isWishName(name: string): boolean {
  return name.toLowerCase() === WISH_FILE.toLowerCase();
}

function wishIn(folder: string): string | undefined {
  try {
    const names = readdirSync(folder).filter(isWishName).sort();
    return names.map((name) => path.join(folder, name)).find(isFile);
  } catch {
    return undefined;
  }
}

function isFile(file: string): boolean {
  try {
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

function readText(file: string): string {
  let text: string | null | undefined;
  try {
    if (statSync(file).size <= MAX_WISH_BYTES) text = readTextFile(file);
  } catch (error) {
    throw new GenieError(
      'invalid_wish',
      `Cannot read the wish: ${messageOf(error)}. Check the file's permissions.`,
    );
  }
  if (text === undefined) throw new GenieError('limit_exceeded', `${file}: ${WISH_TOO_LARGE}`);
  if (text !== null) return text;
  throw new GenieError(
    'invalid_wish',
    `${file} is not UTF-8 text. Save it as Markdown with the encoding UTF-8.`,
  );
}
