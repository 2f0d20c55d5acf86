import { shellQuote } from '../../../protocol/text';

const OWN_PORTS = 'localhost,127.0.0.1,::1';

export interface PreludeRequest {
  variables: Record<string, string>;
  /** Git settings for every command. */
  gitConfig: Record<string, string>;
  /** Ports of servers on this machine that commands may reach. */
  localPorts: number[];
}

/**
 * A script for any POSIX shell that fits a sandbox out. A provider also runs it before a command that was allowed to
 * leave the sandbox, and there it does nothing.
 */
export function preludeScript({ variables, gitConfig, localPorts }: PreludeRequest): string {
  const settings = Object.entries(gitConfig).map(([key, value]) => `${shellWord(key)}=${shellWord(value)}`);
  // The sandboxes would also keep private addresses from their proxy, where a company's registry may be.
  const direct = ['NO_PROXY', 'no_proxy', 'NPM_CONFIG_NOPROXY', 'npm_config_noproxy', 'BUNDLE_NO_PROXY'];
  const exported = { ...Object.fromEntries(direct.map((name) => [name, OWN_PORTS])), ...variables };
  return `unset BASH_ENV
if [ -n "\${SANDBOX_RUNTIME-}\${CODEX_NETWORK_PROXY_ACTIVE-}" ]; then
${Object.entries(exported)
  .map(([name, value]) => `export ${name}=${shellQuote(value)}`)
  .join('\n')}
export GIT_CONFIG_PARAMETERS="\${GIT_CONFIG_PARAMETERS:+$GIT_CONFIG_PARAMETERS }"${shellQuote(settings.join(' '))}
${process.platform === 'linux' ? localPorts.map(forwarder).join('\n') : ''}
fi
`;
}

/** Git wants each key and value of GIT_CONFIG_PARAMETERS in quotes, however plain. */
function shellWord(text: string): string {
  return `'${text.replaceAll("'", String.raw`'\''`)}'`;
}

/** On Linux a sandbox has a loopback of its own. This leads one port of it through the proxy to the machine's. */
function forwarder(port: number): string {
  const listening = `0100007F:${port.toString(16).toUpperCase().padStart(4, '0')} 00000000:0000 0A`;
  return `(
  proxy=\${HTTP_PROXY#http://}
  case $proxy in *@*) login=,proxyauth=\${proxy%@*} ;; *) login= ;; esac
  socat TCP4-LISTEN:${port},bind=127.0.0.1,fork,reuseaddr "PROXY:127.0.0.1:127.0.0.1:${port},proxyport=\${proxy##*:}$login" &
  while kill -0 $! && ! grep -q '${listening}' /proc/net/tcp; do sleep 0.01; done
) </dev/null >/dev/null 2>&1`;
}
