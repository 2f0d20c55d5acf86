import path from 'node:path';
import type { GeniePaths } from '../../../protocol/paths';
import { configOf } from '../git/config';
import type { Git } from '../git/run';
import { quoted } from './included-config';

const SWITCHES = ['commit.gpgsign', 'tag.gpgsign', 'tag.forcesignannotated'];
const FIRST_WITH_SSH = '2.34';

/** The stand-ins for git's signing programs. */
export function signersOf({ sandboxes }: GeniePaths): { ssh: string; gpg: string } {
  const folder = path.join(sandboxes, 'programs');
  return { ssh: path.join(folder, 'ssh-signer'), gpg: path.join(folder, 'gpg-signer') };
}

/**
 * The git settings for a sandbox whose user signs, since it hides their keys. They turn signing off, so that tests can
 * commit in repositories of their own. In an agent's own repository, the controller signs.
 */
export async function signingConfig(
  git: Git,
  paths: GeniePaths,
  isRelayed: boolean,
): Promise<{ everywhere: Record<string, string>; inRepository: string }> {
  const config = await configOf(git);
  if (!SWITCHES.some((key) => config.has(key))) return { everywhere: {}, inRepository: '' };
  const found = await git.ask(['config', '--type=bool', '--get-regexp', `^(${SWITCHES.join('|')})$`]);
  // A line for each file that sets one. The last counts here, and an earlier one may in another repository.
  const lines = found?.split('\n') ?? [];
  const off = Object.fromEntries(
    SWITCHES.filter((key) => lines.includes(`${key} true`)).map((key) => [key, 'false']),
  );
  const isOn = isRelayed && lines.findLast((line) => line.startsWith('commit.')) === 'commit.gpgsign true';
  return { everywhere: off, inRepository: isOn ? relayedSigning(paths, await git.run(['version'])) : '' };
}

function relayedSigning(paths: GeniePaths, version: string): string {
  const { ssh, gpg } = signersOf(paths);
  const hasSsh = version.localeCompare(`git version ${FIRST_WITH_SSH}`, 'en', { numeric: true }) >= 0;
  // Git stores a signature of any kind as it comes, but only for SSH does each release show why signing failed.
  return `[commit]
gpgSign = true
[user]
signingKey = genie
[gpg]
format = ${hasSsh ? 'ssh' : 'openpgp'}
[gpg "openpgp"]
program = ${quoted(gpg)}
${hasSsh ? `[gpg "ssh"]\nprogram = ${quoted(ssh)}\n` : ''}`;
}
