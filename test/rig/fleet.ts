import { writeFileSync } from 'node:fs';
import path from 'node:path';
import pg from 'pg';
import { createSandbox, type Sandbox, type SandboxOptions } from './sandbox';

/** Writes the settings of a host on that database. */
export function configureHost(box: Sandbox, url: string, name: string, acceptRemote = true, more = {}): void {
  box.writeSettings({ database: { url }, host: { name, acceptRemote }, ...more });
}

/** A further machine on that database, whose `repo` is a checkout of the project that all of them share. */
export async function createHost(url: string, name: string, options: SandboxOptions = {}): Promise<Sandbox> {
  const box = await createSandbox({ emptyHome: true, ...options });
  configureHost(box, url, name);
  box.git(['remote', 'add', 'origin', 'https://example.invalid/acme/sample.git']);
  // An agent spawned from afar finds its provider and the model only through the login shell's profile.
  const exports = Object.entries(box.env).map(([key, value]) => (value ? `export ${key}='${value}'\n` : ''));
  writeFileSync(path.join(box.home, '.bash_profile'), exports.join(''));
  return box;
}

export async function sql(url: string, text: string, values: unknown[] = []): Promise<any[]> {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}
