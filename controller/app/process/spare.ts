import { copyFile, link, mkdir, readdir, rename, rm, stat, utimes } from 'node:fs/promises';
import path from 'node:path';
import type { GeniePaths } from '../../../protocol/paths';

/**
 * Mirrors the installation's programs in the home. An update deletes the old one while agents run,
 * and their hooks, their deny rules and their `genie` then run from here.
 */
export async function keepSpare({ spare }: GeniePaths, distDir: string): Promise<void> {
  if (distDir === spare) return;
  await mkdir(spare, { recursive: true, mode: 0o700 });
  const entries = await readdir(distDir, { withFileTypes: true });
  const names = entries.flatMap((entry) =>
    entry.isFile() && entry.name !== 'extension.js' ? [entry.name] : [],
  );
  for (const old of await readdir(spare)) if (!names.includes(old)) await rm(path.join(spare, old));
  for (const name of names) await mirror(path.join(distDir, name), path.join(spare, name));
}

async function mirror(from: string, to: string): Promise<void> {
  const [source, kept] = await Promise.all([stat(from), stat(to).catch(() => null)]);
  // A copy is dated by its source's last change: npm gives every file of every release the same mtime.
  const isSameFile = kept?.ino === source.ino && kept.dev === source.dev;
  if (isSameFile || (kept?.size === source.size && Math.abs(kept.mtimeMs - source.ctimeMs) < 1)) return;
  const draft = `${to}.tmp`;
  try {
    // A link takes no room, but needs the same disk and owner.
    await link(from, draft).catch(async () => {
      await copyFile(from, draft);
      await utimes(draft, source.atime, source.ctimeMs / 1000);
    });
    await rename(draft, to);
  } finally {
    await rm(draft, { force: true });
  }
}
