import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { GenieError } from '../../../protocol/errors';
import { canonical } from '../../../protocol/paths';
import { oneLine } from '../../../protocol/text';
import { accessTo, type SandboxPolicy } from '../../domain/sandbox';
import { findProgram, type Environment } from '../../support/programs';
import { Git } from '../git/run';

/** Long enough to touch a hardware key. A program that takes longer waits for a passphrase. */
const DEADLINE_MS = 20_000;

const IDENTITY = String.raw`[^\n<>]*<[^\n<>]*> -?\d+ [+-]\d{4}`;
const COMMIT = new RegExp(
  String.raw`^tree [\da-f]{40,64}\n(parent [\da-f]{40,64}\n)*author ${IDENTITY}\ncommitter ${IDENTITY}\n`,
);
const SETTINGS = String.raw`^(commit\.gpgsign|user\.signingkey|gpg\..*)$`;
const DEFAULT_PROGRAMS: Record<string, string> = { openpgp: 'gpg', x509: 'gpgsm', ssh: 'ssh-keygen' };

export interface SignerRequest {
  policy: SandboxPolicy;
  workspace: string;
  /** The agent's folder and environment as genie stored them, not as a command claims them. */
  cwd: string;
  env: Environment;
  /** A folder that no sandbox sees. */
  scratch: string;
  signal: AbortSignal;
}

/** Signs a commit for a sandbox as the user's own git would. Nothing but the commit comes from the sandbox. */
export async function signCommit(commit: Buffer, request: SignerRequest): Promise<string> {
  if (!COMMIT.test(commit.toString('latin1')))
    throw new GenieError('forbidden', 'Genie signs only commits for a sandbox. Leave this unsigned.');
  const folder = await mkdtemp(path.join(request.scratch, 'signing-'));
  try {
    return await new Signer(request, folder).sign(commit);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

class Signer {
  private readonly env: NodeJS.ProcessEnv;
  private readonly git: Git;

  constructor(
    private readonly request: SignerRequest,
    private readonly folder: string,
  ) {
    const folders = (request.env.PATH ?? '').split(path.delimiter);
    const PATH = folders
      .filter((each) => path.isAbsolute(each) && !this.isWritable(each))
      .join(path.delimiter);
    // A passphrase must not be asked for on the terminal that the agent was started from.
    this.env = { ...request.env, PATH, GPG_TTY: undefined };
    this.git = new Git(request.cwd, this.env);
  }

  async sign(commit: Buffer): Promise<string> {
    const settings = await this.settings();
    const format = settings.get('gpg.format') ?? 'openpgp';
    const program = settings.get(`gpg.${format}.program`) ?? DEFAULT_PROGRAMS[format];
    if (program === undefined)
      throw failure(`git's gpg.format is "${oneLine(format, 40)}", which is unknown`);
    const key = settings.get('user.signingkey');
    if (format === 'ssh') {
      const command = settings.get('gpg.ssh.defaultkeycommand');
      return this.signWithSsh(program, key ?? (await this.defaultSshKey(command)), commit);
    }
    const signer = key ?? (await this.git.run(['var', 'GIT_COMMITTER_IDENT'])).replace(/>[^>]*$/, '>');
    const signature = await this.run(program, ['--status-fd=2', '-bsau', signer], commit);
    if (signature === '') throw failure(`${program} gave no signature`);
    return signature;
  }

  /** The user's settings: none from a file that the sandbox can write, or from a repository that it made. */
  private async settings(): Promise<Map<string, string>> {
    const { git, request } = this;
    const commonDir = await git.run(['rev-parse', '--git-common-dir']);
    const isOn = await git.ask(['config', '--type=bool', 'commit.gpgsign']);
    if (isOn !== 'true' || canonical(path.resolve(git.cwd, commonDir)) !== request.policy.commonDir) {
      throw new GenieError(
        'forbidden',
        "Genie signs for a sandbox only where the user has set git's commit.gpgSign. Commit with --no-gpg-sign.",
      );
    }
    // From the top, since git names the repository's own file relative to it.
    const top = git.at(await git.run(['rev-parse', '--show-toplevel']));
    const entries = await top.list(['config', '-z', '--show-origin', '--get-regexp', SETTINGS]);
    const settings = new Map<string, string>();
    for (let at = 0; at < entries.length; at += 2) {
      const [origin = '', entry = ''] = entries.slice(at, at + 2);
      if (origin.startsWith('file:') && this.isWritable(path.resolve(top.cwd, origin.slice('file:'.length))))
        continue;
      const [key = '', ...value] = entry.split('\n');
      settings.set(key === 'gpg.program' ? 'gpg.openpgp.program' : key, value.join('\n'));
    }
    return settings;
  }

  private async signWithSsh(program: string, key: string, commit: Buffer): Promise<string> {
    const [keyFile, commitFile] = [path.join(this.folder, 'key'), path.join(this.folder, 'commit')];
    // A public key that is given as text stands for one in the ssh-agent.
    const isText = /^(key::|ssh-)/.test(key);
    if (isText) await writeFile(keyFile, key.replace(/^key::/, ''), { mode: 0o600 });
    await writeFile(commitFile, commit);
    await this.run(program, [
      '-Y',
      'sign',
      '-n',
      'git',
      '-f',
      isText ? keyFile : this.resolve(key),
      commitFile,
    ]);
    return readFile(`${commitFile}.sig`, 'utf8').catch(() => {
      throw failure(`${program} gave no signature`);
    });
  }

  private async defaultSshKey(command: string | undefined): Promise<string> {
    if (command === undefined) throw failure("git's user.signingKey is not set");
    const [key = ''] = (await this.run('sh', ['-c', command])).split('\n');
    if (!/^(key::|ssh-)/.test(key)) throw failure("git's gpg.ssh.defaultKeyCommand gave no key");
    return key;
  }

  private async run(name: string, args: string[], input?: Buffer): Promise<string> {
    const program = findProgram(name.includes('/') ? this.resolve(name) : name, this.env.PATH);
    if (program === null) throw failure(`${name} was not found`);
    if (this.isWritable(program)) throw failure(`${program} is a file that the sandbox can change`);
    const { signal } = this.request;
    signal.throwIfAborted();
    // Detached, it has no terminal to ask on, and a process group that can be ended whole.
    const child = spawn(program, args, { cwd: this.folder, env: this.env, detached: true });
    child.stdin.on('error', () => undefined).end(input);
    const outputs = Promise.all([text(child.stdout), text(child.stderr)]).catch(() => ['', '']);
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<never>((_, reject) => {
      const cause = `${name} gave no answer within ${DEADLINE_MS / 1000} seconds`;
      timer = setTimeout(() => reject(failure(cause)), DEADLINE_MS);
    });
    try {
      const [status] = (await Promise.race([once(child, 'close', { signal }), late])) as [number | null];
      const [stdout = '', stderr = ''] = await outputs;
      if (status === 0) return stdout;
      const said = oneLine(stderr.replace(/^\[GNUPG:\].*\n?/gm, '').trim(), 300);
      throw failure(`${name} failed${said && ` (${said})`}`);
    } finally {
      clearTimeout(timer);
      if (child.pid && child.exitCode === null && child.signalCode === null)
        process.kill(-child.pid, 'SIGKILL');
      for (const stream of [child.stdout, child.stderr]) stream.destroy();
    }
  }

  private resolve(file: string): string {
    const { workspace, env } = this.request;
    return path.resolve(workspace, file.replace(/^~(?=\/)/, env.HOME ?? homedir()));
  }

  /** By its own name too, since the sandbox could point a link elsewhere. */
  private isWritable(file: string): boolean {
    return [file, canonical(file)].some((each) => accessTo(this.request.policy, each) === 'write');
  }
}

function failure(cause: string): GenieError {
  return new GenieError(
    'git_failed',
    `Genie could not sign the commit: ${cause}. Nobody can type a passphrase here. Ask the person you work for to check their signing key, and to unlock it in gpg-agent or ssh-agent.`,
  );
}
