// Brings a sandbox's new objects into the repository. It only adds, and only what has the content that its name says.
import { createHash, randomUUID } from 'node:crypto';
import { constants, createReadStream, createWriteStream, existsSync } from 'node:fs';
import { chmod, mkdir, open, rename, rm, stat, utimes } from 'node:fs/promises';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createInflate } from 'node:zlib';

const { O_RDONLY, O_NONBLOCK, O_NOFOLLOW, O_NOCTTY } = constants;
const AT_ONCE = 16;

type Check = (file: string, name: string) => Promise<boolean>;

export function addObjects(from: string, to: string, names: string[]): Promise<void> {
  return addAll(from, to, names, async (file, name) => {
    const id = name.replace('/', '');
    const [inflate, hash] = [createInflate(), createHash(id.length === 40 ? 'sha1' : 'sha256')];
    await pipeline(createReadStream(file), inflate, hash);
    return (hash.read() as Buffer).toString('hex') === id && inflate.bytesWritten === (await stat(file)).size;
  });
}

export function addLfsObjects(from: string, to: string, names: string[]): Promise<void> {
  return addAll(from, to, names, async (file, name) => {
    const hash = createHash('sha256');
    await pipeline(createReadStream(file), hash);
    return (hash.read() as Buffer).toString('hex') === path.basename(name);
  });
}

async function addAll(from: string, to: string, names: string[], isSound: Check): Promise<void> {
  for (let at = 0; at < names.length; at += AT_ONCE)
    await Promise.all(names.slice(at, at + AT_ONCE).map((name) => add(from, to, name, isSound)));
}

async function add(from: string, to: string, name: string, isSound: Check): Promise<void> {
  const target = path.join(to, name);
  // Git prunes an object that nothing points at only when it is old.
  if (existsSync(target)) return utimes(target, new Date(), new Date()).catch(() => undefined);
  const flags = O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_NOCTTY;
  const source = await open(path.join(from, name), flags).catch(() => null);
  if (!source) return;
  const draft = path.join(path.dirname(target), `tmp_obj_${randomUUID()}`);
  try {
    if (!(await source.stat()).isFile()) return;
    // A repository that several users share says so by the mode of its folders.
    if (await mkdir(path.dirname(target), { recursive: true }))
      await chmod(path.dirname(target), (await stat(to)).mode);
    await pipeline(source.createReadStream(), createWriteStream(draft, { mode: 0o444 }));
    // The copy is checked, since the sandbox could still change its own file.
    if (await isSound(draft, name).catch(() => false)) await rename(draft, target);
  } finally {
    await Promise.all([source.close(), rm(draft, { force: true })]);
  }
}
