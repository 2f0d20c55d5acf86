// A user who is not root, with a home of their own and no checkout.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { done, verdict, waitForStatus, writeFile, writeWish, type Sandbox } from '../rig';
import { unprivilegedUser } from '../rig/postgres';

/** Where the tests run as root, hands the sandbox to `nobody`, who must be able to read the checkout's tools. */
export function handOver(box: Sandbox): void {
  box.user = unprivilegedUser();
  if (box.user) execFileSync('chown', ['-hR', `${box.user.uid}:${box.user.gid}`, box.root]);
}

/** Leaves the sandbox a PATH with all of the system's programs, but for these. */
export function hidePrograms(box: Sandbox, hidden: RegExp): void {
  const folder = box.makeFolder('system');
  for (const source of box.env.PATH!.split(path.delimiter).filter(existsSync)) {
    for (const name of readdirSync(source).filter((each) => !hidden.test(each))) {
      const [from, to] = [path.join(source, name), path.join(folder, name)];
      if (existsSync(from) && !existsSync(to)) symlinkSync(realpathSync(from), to);
    }
  }
  for (const name of readdirSync(box.bin).filter((each) => hidden.test(each)))
    rmSync(path.join(box.bin, name));
  box.env.PATH = [box.bin, folder].join(path.delimiter);
}

export function prepareMainJob(box: Sandbox): void {
  writeWish(box.repo, 'greet', [{ validation: 'grep hello greeting' }]);
  box.model.on('is group 1 of the wish', writeFile('greeting', 'hello\n'), done());
  box.model.on(/Review commit/, verdict('SHIP'));
}

/** A wish, through a real Claude Code, to a validated and reviewed branch. */
export async function runMainJob(box: Sandbox): Promise<void> {
  await box.json(['team', 'create', 'greeters', '--wish', 'greet', '--trust']);
  await waitForStatus(box, 'greeters', ({ phase }) => phase === 'done');
  assert.equal((await box.run('git', ['show', 'team/greeters:greeting'])).stdout, 'hello\n');
  const { pid } = await box.json(['controller', 'status']);
  const [uid, ...command] = execFileSync('ps', ['-ww', '-o', 'uid=', '-o', 'command=', '-p', pid], {
    encoding: 'utf8',
  })
    .trim()
    .split(/\s+/);
  assert.notEqual(uid, '0');
  assert.ok(
    command.some((word) => word.startsWith(box.root) && word.endsWith('controller.js')),
    command.join(' '),
  );
}
