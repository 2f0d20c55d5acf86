import { rmSync } from 'node:fs';
import { z } from 'zod';
import type { GeniePaths } from '../../protocol/paths';
import { placeOf, type Place } from '../store/place';
import { readJson, replaceFile } from '../support/files';

const place = z.object({ url: z.string().optional(), host: z.string() });
const record = z.object({ place, next: place.optional() });

/** Where a new controller goes on although the settings name another place, and the one that it may try first. */
export function readHeld(paths: GeniePaths): { place: Place; next?: Place } | undefined {
  const held = record.safeParse(readJson(paths.heldPlace)).data;
  return held && { place: withVariable(held.place), next: held.next && withVariable(held.next) };
}

export function writeHeld(paths: GeniePaths, kept: Place, next?: Place): void {
  // The variable's password is stored nowhere.
  const stored = (each: Place): Place =>
    process.env.GENIE_DATABASE_URL ? { ...each, url: placeOf(paths, {}).url } : each;
  replaceFile(paths.heldPlace, JSON.stringify({ place: stored(kept), next: next && stored(next) }));
}

export function dropHeld(paths: GeniePaths): void {
  rmSync(paths.heldPlace, { force: true });
}

export function isSamePlace(one: Place, other: Place | undefined): boolean {
  return one.host === other?.host && one.url === other.url;
}

function withVariable({ url, host }: z.infer<typeof place>): Place {
  return { url: process.env.GENIE_DATABASE_URL ? process.env.GENIE_DATABASE_URL : url, host };
}
