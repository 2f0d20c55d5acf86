import { readFileSync } from 'node:fs';
import type { ConnectionOptions as TlsOptions } from 'node:tls';
import pg from 'pg';
import { parseIntoClientConfig } from 'pg-connection-string';
import { parseDatabaseUrl } from '../../../protocol/controller-info';
import { GenieError, messageOf } from '../../../protocol/errors';

export const CONNECT_DEADLINE_MS = 5000;
export const URL_SETTING = 'GENIE_DATABASE_URL or database.url';

const SSL_MODES = ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'];
const SSL_PARAMETERS = ['ssl', 'sslmode', 'sslrootcert', 'sslcert', 'sslkey', 'sslpassword'];
/** What `pg` has made of its own `ssl` parameter. */
const SSL_FLAGS: Record<string, string> = {
  true: 'verify-full',
  1: 'verify-full',
  false: 'disable',
  0: 'disable',
};

type Tls = TlsOptions | false;

/**
 * The options for every connection to a server. `sslmode` means what it does to psql, not what it does to `pg`.
 * Where it leaves the choice to the server, one connection is made to find out. No error holds the URL.
 */
export async function connectionOptions(url: string, env = process.env): Promise<pg.ClientConfig> {
  const parsed = parseDatabaseUrl(url);
  if (!parsed) throw invalidUrl();
  const parameters = new URLSearchParams(parsed.searchParams);
  for (const name of SSL_PARAMETERS) parsed.searchParams.delete(name);
  const base = { application_name: 'genie', keepAlive: true, ...addressOf(parsed) };
  const isSocket = (base.host ? base.host : env.PGHOST)?.startsWith('/');
  const [ssl, fallback] = isSocket ? [false] : tlsChoices(parameters, env);
  const first = { ...base, ssl };
  return fallback !== undefined && (await isTurnedAway(first)) ? { ...base, ssl: fallback } : first;
}

function addressOf(url: URL): pg.ClientConfig {
  try {
    return parseIntoClientConfig(url.href);
  } catch {
    throw invalidUrl();
  }
}

function tlsChoices(parameters: URLSearchParams, env: NodeJS.ProcessEnv): [Tls, Tls?] {
  const setting = (name: string): string | undefined =>
    [parameters.get(name), env[`PG${name.toUpperCase()}`]].find(Boolean) ?? undefined;
  const trustsSystem = setting('sslrootcert') === 'system';
  const mode =
    setting('sslmode')?.toLowerCase() ??
    SSL_FLAGS[parameters.get('ssl') ?? ''] ??
    (trustsSystem ? 'verify-full' : 'prefer');
  if (mode === 'disable') return [false];

  const read = (name: string): Buffer | undefined => readTlsFile(name, setting(name));
  const identity = { cert: read('sslcert'), key: read('sslkey'), passphrase: setting('sslpassword') };
  const ca = trustsSystem ? undefined : read('sslrootcert');
  const anyServer = { ...identity, rejectUnauthorized: false };
  const anyName = { ...identity, ca, checkServerIdentity: () => undefined };
  if (mode === 'allow') return [false, anyServer];
  if (mode === 'prefer') return [anyServer, false];
  if (mode === 'verify-full' || trustsSystem) return [{ ...identity, ca }];
  if (mode === 'require' || mode === 'no-verify') return [ca ? anyName : anyServer];
  if (mode !== 'verify-ca') throw refusal(`Its sslmode must be one of ${SSL_MODES.join(', ')}.`);
  // Anybody can get a certificate for some name from a public authority.
  if (!ca) throw refusal('sslmode=verify-ca needs sslrootcert=<file>; or use sslmode=verify-full.');
  return [anyName];
}

function readTlsFile(name: string, file: string | undefined): Buffer | undefined {
  try {
    return file ? readFileSync(file) : undefined;
  } catch (error) {
    throw refusal(`Its ${name} cannot be read (${messageOf(error)}). Give the file's absolute path.`);
  }
}

/** Whether the server answers, but takes no connection of this kind. Other failures are for the caller to meet. */
async function isTurnedAway(options: pg.ClientConfig): Promise<boolean> {
  return /does not support SSL|pg_hba\.conf/.test(messageOf(await failureToConnect(options)));
}

/** Connects and hangs up. Gives the error, or null if there was none. */
export async function failureToConnect(options: pg.ClientConfig): Promise<unknown> {
  const client = new pg.Client({ ...options, connectionTimeoutMillis: CONNECT_DEADLINE_MS });
  client.on('error', () => undefined);
  try {
    await client.connect();
    return null;
  } catch (error) {
    return error;
  } finally {
    void client.end();
  }
}

function invalidUrl(): GenieError {
  return refusal(
    `Write ${URL_SETTING} as postgres://user:password@host:port/database, with special characters percent-encoded.`,
  );
}

function refusal(remedy: string): GenieError {
  return new GenieError('database_unavailable', `The database URL is not valid. ${remedy}`);
}
