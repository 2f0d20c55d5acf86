// Tells from a failed command's output, and from what the runtime noticed, whether the sandbox is why it failed.
// The command can forge both, so a refusal only ever leads to a question for a person.
import { existsSync, readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { canonical } from '../../../protocol/paths';
import { accessTo, type SandboxPolicy } from '../../domain/sandbox';
import { isFolder } from '../../support/files';

/** For a file or a socket, `target` is its real path. */
export interface Refusal {
  kind: 'host' | 'port' | 'write' | 'mkdir' | 'read' | 'socket' | 'variable';
  target: string;
}

export interface FailedCommand {
  /** Empty where it is unknown. */
  command: string;
  status: number | null;
  printed: string;
}

interface Traces extends FailedCommand {
  /** Lines of the runtime's violation store. */
  violations: string[];
  policy: SandboxPolicy;
  home: string;
}

type Evidence = Traces & { lines: string[] };

const MAX_LINE_LENGTH = 1000;
const CURL_COULD_NOT_CONNECT = 7;

/** A line that shows that the program went on. */
const SHRUGGED_OFF =
  /\b(warn(ing)?|notice|skipp(ed|ing)|ignor(ed|ing)|continuing|falling back)\b|update check/i;
const TROUBLE = /err|fail|fatal|refused|denied|forbidden|blocked|unable|cannot|can't|could ?n[o']t|\b403\b/i;
const BY_PROXY = /tunnel.*\b403\b|proxy.*\b403\b|\b403\b.*proxy|network allowlist|curl: \(22\).*\b403\b/i;
const NO_LOOKUP =
  /(?:EAI_AGAIN|ENOTFOUND|resolve host(?:name)?:?|UnknownHostException:|dial tcp: lookup) ([\w-]+(?:\.[\w-]+)+)/g;
const NO_CONNECTION = /ECONNREFUSED|connection refused|(failed|could ?n[o']t) (to )?connect/i;
const LOCAL_PORT = /(?:localhost|127\.0\.0\.1|::1)\W{0,4}(?:port\W)?(\d{2,5})\b/gi;
const READ_ONLY = process.platform === 'linux' ? /EROFS|read-only file system/i : /EPERM|not permitted/i;
const UNREADABLE =
  /ENOENT|EACCES|EPERM|no such file|not found|not exist|denied|not permitted|(cannot|can't|could ?n[o']t|unable to) (open|read|load|find|access)/i;
const MAKES_FOLDER = /mkdir|create dir/i;
const NOT_SET = /missing|not set|unset|required|unbound|undefined|not defined|empty|must be set|KeyError/i;
const NO_NPM_LOGIN = /\bE401\b|ENEEDAUTH|ERR_PNPM_FETCH_401/;
const ASSERTION = /AssertionError|assertion (`.*` )?failed|\bexpect\(received\)|^E +assert /i;

/** The refusals that the failure shows. Those that a program shrugs off, such as an update check, are not among them. */
export function refusalsIn(failed: Traces): Refusal[] {
  const lines = failed.printed
    .split('\n')
    .map((line) => line.slice(0, MAX_LINE_LENGTH))
    .filter((line) => !SHRUGGED_OFF.test(line));
  const found = [hosts, ports, writes, reads, sockets, variables, logins].flatMap((find) =>
    find({ ...failed, lines }),
  );
  return [...new Map(found.map((refusal) => [JSON.stringify(refusal), refusal])).values()];
}

/** Whether a test failed on its own terms. Its author has that to fix, whatever else was refused. */
export function hasOrdinaryFailure(printed: string, refusals: Refusal[]): boolean {
  const names = refusals.map(({ target }) => path.basename(target));
  const isAboutRefusal = (line: string): boolean =>
    names.some((name) => line.includes(name)) ||
    [BY_PROXY, NO_CONNECTION, READ_ONLY].some((sign) => sign.test(line));
  const assertions = printed.split('\n').filter((line) => ASSERTION.test(line));
  return assertions.length > 0 && !assertions.some(isAboutRefusal);
}

function hosts({ violations, lines, command, policy }: Evidence): Refusal[] {
  const denied = violations.flatMap((line) => {
    const [, host, port] = /^deny network-outbound (\S+):(\d+) /.exec(line) ?? [];
    return host && port ? { host, port } : [];
  });
  const named = denied.filter(({ host }) => lines.some((line) => line.includes(host) && TROUBLE.test(line)));
  const asked = denied.filter(({ host }) => command.includes(host));
  // Some programs say only that the proxy refused, and the last refusal is the one that they ended on.
  const last = lines.some((line) => BY_PROXY.test(line)) ? denied.slice(-1) : [];
  const blamed = [named, asked, last].find((some) => some.length > 0) ?? [];
  // A program that ignores the proxy can't even look a name up.
  const unknown = captured(lines, NO_LOOKUP).filter((host) => !policy.domains.includes(host));
  return [
    ...blamed.map(({ host, port }): Refusal =>
      /^(localhost|127\.0\.0\.1)$/.test(host)
        ? { kind: 'port', target: port }
        : { kind: 'host', target: host },
    ),
    ...unknown.map((target): Refusal => ({ kind: 'host', target })),
  ];
}

/** On Linux the sandbox has its own loopback, so a server that listens outside seems not to be there. */
function ports({ lines, command, status, policy }: Evidence): Refusal[] {
  const said = lines.filter((line) => NO_CONNECTION.test(line));
  const tried = captured(status === CURL_COULD_NOT_CONNECT ? [...said, command] : said, LOCAL_PORT);
  return tried
    .filter((port) => !policy.domains.includes(`127.0.0.1:${port}`) && isListenedOn(Number(port)))
    .map((target) => ({ kind: 'port', target }));
}

function isListenedOn(port: number): boolean {
  const listening = new RegExp(`:${port.toString(16).toUpperCase().padStart(4, '0')} 0+:0000 0A `);
  return ['/proc/net/tcp', '/proc/net/tcp6']
    .filter(existsSync)
    .some((table) => listening.test(readFileSync(table, 'utf8')));
}

function writes({ lines, violations, policy, home }: Evidence): Refusal[] {
  const noticed = violations.flatMap((line) => {
    const [, call, file] = /(?:^deny|deny\(\d+\)) (\S+) (\/.*)$/.exec(line) ?? [];
    return call && file && !/read|network/.test(call) ? { call, file } : [];
  });
  return lines
    .filter((line) => READ_ONLY.test(line))
    .flatMap((line) => {
      const named = pathsIn(line, home).slice(-1);
      const whole = noticed.filter(({ file }) => line.includes(file));
      // The runtime knows the whole path where the output has a relative one, or none.
      const partly = noticed.filter(({ file }) => line.includes(path.basename(file)));
      const printed = named
        .filter((file) => accessTo(policy, file) !== 'write')
        .map((file) => ({ call: line, file }));
      return [whole, printed, partly, noticed].find((some) => some.length > 0)?.slice(-1) ?? [];
    })
    .map(({ call, file }): Refusal => ({
      kind: MAKES_FOLDER.test(call) ? 'mkdir' : 'write',
      target: canonical(file),
    }));
}

/** A hidden file seems to be missing or unreadable, and the runtime notices nothing. */
function reads({ lines, command, policy, home }: Evidence): Refusal[] {
  return [...lines.filter((line) => UNREADABLE.test(line)), command]
    .flatMap((text) => pathsIn(text, home))
    .filter((file) => accessTo(policy, file) === 'none' && existsSync(file) && !isSocket(file))
    .map((target) => ({ kind: 'read', target }));
}

function sockets({ lines, command, policy, home }: Evidence): Refusal[] {
  const isOpen = (file: string): boolean =>
    accessTo(policy, file) !== 'none' &&
    (process.platform === 'linux' ? policy.sockets.length > 0 : policy.sockets.includes(file));
  const dialled = [...lines.filter((line) => TROUBLE.test(line)), command]
    .flatMap((text) => pathsIn(text, home))
    .filter(isSocket);
  // A socket of its own has a new name each time.
  const served = lines
    .filter((line) => line.includes('listen EPERM'))
    .flatMap((line) => pathsIn(line, home).slice(-1))
    .map((file) => path.dirname(file))
    .filter(isFolder);
  return [...dialled, ...served]
    .filter((file) => !isOpen(file))
    .map((target) => ({ kind: 'socket', target }));
}

function isSocket(file: string): boolean {
  return existsSync(file) && statSync(file).isSocket();
}

function variables({ lines, command, policy }: Evidence): Refusal[] {
  const missed = captured(
    lines.filter((line) => NOT_SET.test(line)),
    /(\w+)/g,
  );
  const named = captured([command], /(?:\$\{?|\benv\.|\b(?:environ|getenv|printenv)\W+)(\w+)/g);
  return policy.secretVariables
    .filter((name) => missed.includes(name) || named.includes(name))
    .map((target) => ({ kind: 'variable', target }));
}

/** A registry only says that the login is lacking, and not where it would have come from. */
function logins({ lines, policy }: Evidence): Refusal[] {
  if (!lines.some((line) => NO_NPM_LOGIN.test(line))) return [];
  const files = policy.hidden.filter((file) => path.basename(file).endsWith('npmrc'));
  const names = policy.secretVariables.filter((name) => /^(NPM|NODE_AUTH)_/i.test(name));
  return [
    ...files.map((target): Refusal => ({ kind: 'read', target })),
    ...names.map((target): Refusal => ({ kind: 'variable', target })),
  ];
}

/** The real paths that a text spells out from the root or the home folder. One in quotes may hold spaces. */
function pathsIn(text: string, home: string): string[] {
  const spelled = text
    .replace(/(?<![\w/])~(?=\/)|"?\$(?:HOME\b|\{HOME\})"?/g, () => home)
    .replaceAll('unix://', ' ');
  const paths = /(?<=['"‘`])\/[^'"’`\n\0]*(?=['"’`])|(?<![\w.:/$}-])\/[^\s'"’`:;,()<>|&\0]+/g;
  return [...spelled.matchAll(paths)].map(([file]) => canonical(path.resolve(file.replace(/\.$/, ''))));
}

function captured(lines: string[], pattern: RegExp): string[] {
  return lines.flatMap((line) => [...line.matchAll(pattern)].flatMap((match) => match[1] ?? []));
}
