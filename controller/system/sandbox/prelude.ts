import path from 'node:path';
import { shellQuote } from '../../../protocol/text';
import type { GitAccess } from './git-access';

const OWN_PORTS = 'localhost,127.0.0.1,::1';
/** Codex sets these, with which a program would ask the proxy even for a server on this machine. */
const PROXY_ONLY = ['PIP_PROXY', 'YARN_HTTP_PROXY'];

export interface PreludeRequest {
  /** Where the script is kept. Only a sandbox can't write there. */
  file: string;
  variables: Record<string, string>;
  /** Folders that go first on PATH. */
  programs: string[];
  /** Variables to unset. */
  withheld: string[];
  checkout: Pick<GitAccess, 'root' | 'excludesFile'> | null;
  /** Git settings for every command. */
  gitConfig: Record<string, string>;
  /** Ports of servers on this machine that commands may reach. */
  localPorts: number[];
  /** The program that joins a connection to such a server by way of the controller. */
  tunnel: string;
}

/**
 * A script for bash or zsh that fits a sandbox out. A provider also runs it before a command that was allowed to
 * leave the sandbox, and there it does nothing.
 */
export function preludeScript({
  file,
  variables,
  programs,
  withheld,
  checkout,
  gitConfig,
  localPorts,
  tunnel,
}: PreludeRequest): string {
  const isLinux = process.platform === 'linux';
  const settings = Object.entries(gitConfig).map(([key, value]) => shellWord(`${key}=${value}`));
  // The sandboxes would also keep private addresses from their proxy, where a company's registry may be.
  const direct = ['NO_PROXY', 'no_proxy', 'NPM_CONFIG_NOPROXY', 'npm_config_noproxy', 'BUNDLE_NO_PROXY'];
  const exported = { ...Object.fromEntries(direct.map((name) => [name, OWN_PORTS])), ...variables };
  return `unset BASH_ENV
if [ ! -w ${shellQuote(file)} ]; then
${Object.entries(exported)
  .map(([name, value]) => `export ${name}=${shellQuote(value)}`)
  .join('\n')}
export PATH=${shellQuote(programs.join(':'))}:"$PATH"
export GIT_CONFIG_PARAMETERS="\${GIT_CONFIG_PARAMETERS:+$GIT_CONFIG_PARAMETERS }"${shellQuote(settings.join(' '))}
${[...withheld, ...(localPorts.length > 0 ? PROXY_ONLY : [])].map((name) => `unset ${name}`).join('\n')}
${isLinux && checkout ? mountsIgnored(checkout) : ''}
${isLinux ? localPorts.map((port) => forwarder(port, tunnel)).join('\n') : ''}
fi
`;
}

/** A .zshenv, which is to zsh what BASH_ENV is to bash. */
export function zshStartup(prelude: string): string {
  return `unset ZDOTDIR\n[ ! -r ~/.zshenv ] || . ~/.zshenv\n. ${shellQuote(prelude)}\n`;
}

/**
 * A sandbox on Linux closes a path, also one that does not exist, by mounting a device or an empty folder there.
 * `git add -A` would fail on the first, and `git stash -u` and `git clean -d` on the second.
 */
function mountsIgnored({ root, excludesFile }: NonNullable<PreludeRequest['checkout']>): string {
  return `(
  list=$TMPDIR/.ignored root=${shellQuote(root)}
  draft=$list.$RANDOM$RANDOM
  while read -r _ _ _ _ place _; do
    printf -v place "\${place//\\%/%%}"
    case $place in "$root"/*) ;; *) continue ;; esac
    if [ -d "$place" ]; then
      [ ! -w "$place" ] && [ -z "$(find "$place" \\( -type f -o -type l \\) -print | head -n 1)" ] || continue
    fi
    printf '%s\\n' "\${place#"$root"}"
  done </proc/self/mountinfo | cat ${shellQuote(excludesFile)} <(echo) - >"$draft"
  mv -f "$draft" "$list"
) 2>/dev/null
GIT_CONFIG_PARAMETERS="$GIT_CONFIG_PARAMETERS 'core.excludesFile=$TMPDIR/.ignored'"`;
}

/** Git wants each setting in GIT_CONFIG_PARAMETERS in quotes, however plain. */
function shellWord(text: string): string {
  return `'${text.replaceAll("'", String.raw`'\''`)}'`;
}

/**
 * On Linux a sandbox has a loopback of its own. This leads one port of it to the machine's: through sandbox-runtime's
 * proxy, or else through the controller, since Codex's proxy can't tell one port from another.
 */
function forwarder(port: number, tunnel: string): string {
  const listening = `0100007F:${port.toString(16).toUpperCase().padStart(4, '0')} 00000000:0000 0A`;
  return `(
  proxy=\${HTTP_PROXY#http://}
  case $proxy in *@*) login=,proxyauth=\${proxy%@*} ;; *) login= ;; esac
  target="PROXY:127.0.0.1:127.0.0.1:${port},proxyport=\${proxy##*:}$login"
  cd ${shellQuote(path.dirname(tunnel))}
  [ -n "$SANDBOX_RUNTIME" ] || target='EXEC:./${path.basename(tunnel)} ${port},nofork'
  socat TCP4-LISTEN:${port},bind=127.0.0.1,fork,reuseaddr,backlog=128 "$target" &
  while kill -0 $! && ! grep -q '${listening}' /proc/net/tcp; do sleep 0.01; done
) </dev/null >/dev/null 2>&1`;
}
