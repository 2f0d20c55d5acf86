import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import path from 'node:path';
import type { Sandbox } from '../test/rig';

const FILES_PER_FOLDER = 50;

/** A repository with one commit of that many small files. */
export function makeRepository(box: Sandbox, count: number): string {
  const repository = path.join(box.root, `big-${count}`);
  mkdirSync(repository);
  box.git(['init', '-b', 'main'], repository);
  const files = Array.from({ length: count }, (_, number) => {
    const folder = Math.floor(number / FILES_PER_FOLDER);
    const text = `export const value = ${number};\n`.repeat(40);
    return `M 100644 inline src/${folder % 40}/${folder}/${number}.ts\ndata ${text.length}\n${text}\n`;
  });
  const commit = 'commit refs/heads/main\ncommitter A <a@example.invalid> 1700000000 +0000\ndata 5\nStart\n';
  execFileSync('git', ['fast-import', '--quiet'], {
    cwd: repository,
    env: box.env,
    input: commit + files.join(''),
  });
  box.git(['reset', '--quiet', '--hard'], repository);
  return repository;
}
