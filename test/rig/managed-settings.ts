import { spawnSync } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { shellQuote } from '../../protocol/text';
import { PROVIDER_BIN, PROVIDERS, type Sandbox } from './sandbox';

/** macOS has no mount namespaces, and a container may forbid them. */
export const CAN_MANAGE = spawnSync('unshare', ['--map-root-user', '--mount', 'true']).status === 0;

/**
 * Gives the sandbox an /etc of its own, with these files added, such as `codex/requirements.toml`. Neither
 * provider can be pointed at other managed settings, so both run in a private mount namespace.
 */
export function manage(box: Sandbox, files: Record<string, string>): void {
  const etc = path.join(box.root, 'etc');
  rmSync(etc, { recursive: true, force: true });
  mkdirSync(etc);
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(etc, name)), { recursive: true });
    writeFileSync(path.join(etc, name), text);
  }
  for (const provider of PROVIDERS) {
    const words = [...underManagement(box), path.join(PROVIDER_BIN, provider)].map(shellQuote);
    box.putScript(provider, `exec ${words.join(' ')} "$@"`);
  }
}

/** What goes before a command so that it sees that /etc. */
export function underManagement(box: Sandbox): string[] {
  const mount = 'mount -t overlay overlay -o "lowerdir=$0:/etc" /etc && exec "$@"';
  return ['unshare', '--map-root-user', '--mount', 'sh', '-c', mount, path.join(box.root, 'etc')];
}
