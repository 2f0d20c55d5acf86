import { renameSync, rmSync } from 'node:fs';
import { systemCodeOf } from './errors';
import type { Hold } from './methods/controller';
import type { GeniePaths } from './paths';

export function describeHold({ detail, remedy }: Hold): string {
  return `${detail} ${remedy}`;
}

/** A new controller follows the settings, and comes back to the held place only if that fails. */
export function releaseHeld(paths: GeniePaths): void {
  try {
    renameSync(paths.heldPlace, paths.formerPlace);
  } catch (error) {
    if (systemCodeOf(error) !== 'ENOENT') throw error;
  }
}

export function dropHeld(paths: GeniePaths): void {
  for (const file of [paths.heldPlace, paths.formerPlace]) rmSync(file, { force: true });
}

/** What a person's stop or restart does. Only a restart is there to say that it went back, so only it may. */
export function endHold(paths: GeniePaths, isRestart: boolean | undefined): void {
  if (isRestart) releaseHeld(paths);
  else dropHeld(paths);
}

export function describeEndedHold({ detail }: Hold): string {
  return `${detail} The next controller applies it if it can; to undo that, put the setting back.`;
}
