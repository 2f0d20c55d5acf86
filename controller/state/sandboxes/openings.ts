// Which setting opens what the sandbox refused, and what is never offered.
import { existsSync } from 'node:fs';
import path from 'node:path';
import { canonical, type GeniePaths } from '../../../protocol/paths';
import type { SandboxOpening, SandboxRefusal } from '../../../protocol/sandbox';
import { revealed } from '../../../protocol/text';
import { settingsSchema } from '../../config/settings/schema';
import type { SandboxPolicy } from '../../domain/sandbox';
import { SETTINGS_NAMES } from '../../providers/providers';
import { isWithin } from '../../support/files';
import type { Environment } from '../../support/programs';
import type { Refusal } from '../../system/sandbox/refusals';
import { credentialsOf } from './policy';

export interface Surroundings {
  paths: GeniePaths;
  workspace: string;
  home: string;
  env: Environment;
  policy: SandboxPolicy;
}

const OWN = "genie's own files stay closed";
/** In the home folder, where a file that is written can become a program that the user runs. */
const STARTUP_FOLDERS = [
  '.config/git',
  '.config/fish',
  '.config/systemd',
  '.config/autostart',
  'Library/LaunchAgents',
];

export function explained({ kind, target }: Refusal, around: Surroundings): SandboxRefusal {
  const shown = revealed(fromHome(target, around.home));
  const offer = (
    what: string,
    setting: SandboxOpening['setting'],
    value: string,
    note?: string,
  ): SandboxRefusal =>
    isPlain(value)
      ? { what, opening: { setting, value }, ...(note && { note }) }
      : { what, opening: null, note: 'its name is too odd to offer' };
  const closed = (what: string, note: string): SandboxRefusal => ({ what, opening: null, note });
  switch (kind) {
    case 'host':
      return settingsSchema.shape.sandbox.safeParse({ domains: [target] }).success
        ? offer(`reach ${shown}`, 'domains', target)
        : closed(`reach ${shown}`, 'sandbox.domains takes no such name');
    case 'port':
      return offer(`reach localhost:${shown}`, 'domains', `localhost:${target}`);
    case 'variable':
      return target === 'GENIE_DATABASE_URL'
        ? closed(`read $${shown}`, OWN)
        : offer(`read $${shown}`, 'read', `$${target}`, "agents' code can then read that secret");
    case 'read':
      if (isOwn(target, around)) return closed(`read ${shown}`, OWN);
      return credentialsOf(around.home, around.env).some((folder) => isWithin(folder, target))
        ? offer(
            `read ${shown}`,
            'read',
            fromHome(target, around.home),
            "agents' code can then read that credential",
          )
        : closed(`read ${shown}`, 'a deny rule hides it');
    case 'socket': {
      const what = `use the socket ${shown}`;
      if (
        isOwn(target, around) &&
        !isWithin(around.policy.temp, target) &&
        !isWithin(canonical(around.paths.worktrees), target)
      )
        return closed(what, OWN);
      const note =
        process.platform === 'linux' ? "on Linux that opens every Unix socket but genie's own" : undefined;
      return offer(what, 'sockets', fromHome(target, around.home), note);
    }
    case 'write':
    case 'mkdir': {
      const folder = kind === 'mkdir' ? target : path.dirname(target);
      const obstacle = keptFromWriting(target, around) ?? keptFromWriting(folder, around);
      return obstacle === null
        ? offer(`write ${shown}`, 'write', fromHome(folder, around.home))
        : closed(`write ${shown}`, obstacle);
    }
  }
}

function keptFromWriting(file: string, around: Surroundings): string | null {
  const { workspace, home, env, policy, paths } = around;
  const touches = (others: string[]): boolean =>
    others.map(canonical).some((other) => isWithin(other, file) || isWithin(file, other));
  if (file === home) return 'the home folder as a whole stays closed';
  if (isWithin(file, canonical(paths.sandboxTemp)) || file === canonical(env.TMPDIR ?? '/tmp'))
    return 'a sandbox has a temporary folder of its own, in $TMPDIR';
  if (touches([workspace, policy.commonDir ?? workspace]))
    return 'the main checkout and its branches stay closed';
  if (touches(ownFolders(paths))) return OWN;
  if (touches([...policy.hidden, ...credentialsOf(home, env)])) return 'credentials are kept there';
  const programs = (env.PATH ?? '')
    .split(path.delimiter)
    .filter((folder) => path.isAbsolute(folder) && existsSync(folder));
  const settings = [...SETTINGS_NAMES, ...STARTUP_FOLDERS].map((name) => path.join(home, name));
  return touches([...programs, ...settings, '/etc'])
    ? 'what is written there would run outside the sandbox'
    : null;
}

function isOwn(file: string, { paths }: Surroundings): boolean {
  return ownFolders(paths).some((folder) => isWithin(canonical(folder), file));
}

function ownFolders({ home, sockets, sandboxTemp, settings }: GeniePaths): string[] {
  return [home, sockets, sandboxTemp, settings];
}

/** A sandbox would take a glob for more than was shown. */
function isPlain(value: string): boolean {
  return revealed(value) === value && !/[*?[\]{}\n]/.test(value);
}

function fromHome(file: string, home: string): string {
  return path.isAbsolute(file) && isWithin(home, file) ? path.join('~', path.relative(home, file)) : file;
}
