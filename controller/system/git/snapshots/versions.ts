import { createHash } from 'node:crypto';
import { readFileSync, readlinkSync } from 'node:fs';
import type { Version } from './compare';
import { SNAPSHOT_LIMITS } from './limits';
import { placeOf, statsOf } from './paths';

/** Null for nothing, and for a folder. What no snapshot could hold gets a blob that matches none. */
export function versionAt(top: string, file: string): Version | null {
  const place = placeOf(top, file);
  const stats = statsOf(place);
  if (!stats || stats.isDirectory()) return null;
  if (stats.isSymbolicLink()) return { blob: blobOf(readlinkSync(place, 'buffer')), mode: null };
  const isHeld = stats.isFile() && stats.size <= SNAPSHOT_LIMITS.fileBytes && (stats.mode & 0o444) !== 0;
  return { blob: isHeld ? blobOf(readFileSync(place)) : '', mode: stats.mode & 0o777 };
}

function blobOf(content: Buffer): string {
  return createHash('sha1').update(`blob ${content.length}\0`).update(content).digest('hex');
}

export function isSame(one: Version, other: Version | null): boolean {
  return one.blob === other?.blob && (one.mode === null) === (other.mode === null);
}
