// What a remote's URL says about where its repository is.
import { findProgram, runProgram } from '../../support/programs';

export interface Address {
  /** In lower case. */
  host: string;
  /** Such as `acme/app`. */
  path: string;
  isSsh: boolean;
}

const WITH_SCHEME = /^([a-z][\w+.-]*):\/\/(?:[^/]*@)?([^/:]+)(?::\d*)?\/(.+)$/i;
const SCP_LIKE = /^(?:[^/@]*@)?([^/:]+):(?!\/\/)(.+)$/;
const SSH_DEADLINE_MS = 10_000;

/** Null for a folder on this machine. */
export function addressOf(url: string): Address | null {
  const [, scheme = 'ssh', host, rest] =
    WITH_SCHEME.exec(url) ?? SCP_LIKE.exec(url)?.toSpliced(1, 0, 'ssh') ?? [];
  if (host === undefined || rest === undefined || scheme === 'file') return null;
  return {
    host: host.toLowerCase().replace(/^(ssh|www)\.(?=github\.com$)/, ''),
    path: rest.replace(/^\/+|(\.git)?\/*$/g, ''),
    isSsh: scheme.includes('ssh'),
  };
}

/** The addresses of these URLs, and then those for which the user's ssh settings have a host stand. */
export async function addressesOf(urls: string[], env: NodeJS.ProcessEnv): Promise<Address[]> {
  const written = [...new Set(urls)].flatMap((url) => addressOf(url) ?? []);
  const ssh = findProgram('ssh', env.PATH);
  const meant: Address[] = [];
  for (const { host, path, isSsh } of written) {
    if (!ssh || !isSsh || host === 'github.com') continue;
    const { stdout } = await runProgram(ssh, ['-G', '--', host], { env, timeout: SSH_DEADLINE_MS }).catch(
      () => ({ stdout: '' }),
    );
    const real = addressOf(`${/^hostname (.+)$/m.exec(stdout)?.[1] ?? host}:${path}`);
    if (real) meant.push(real);
  }
  return [...written, ...meant];
}
