// dist/sign.js. Git runs it in an agent's sandbox as it would run ssh-keygen or gpg, and the controller signs.
import { readFileSync, writeFileSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { messageOf } from '../protocol/errors';
import { Output } from './output';
import { Session } from './session';

const session = new Session(new Output());

async function signatureOf(commit: Buffer): Promise<string> {
  return (await session.request('commits/sign', { payload: commit.toString('base64') })).signature;
}

async function sign(args: string[]): Promise<void> {
  if (args[0] === '-Y') {
    const file = args.at(-1) ?? '';
    writeFileSync(`${file}.sig`, await signatureOf(readFileSync(file)));
    return;
  }
  process.stdout.write(await signatureOf(await buffer(process.stdin)));
  // Git takes only this line for a success.
  process.stderr.write('\n[GNUPG:] SIG_CREATED \n');
}

void sign(process.argv.slice(2))
  .catch((error: unknown) => {
    session.out.note(messageOf(error));
    process.exitCode = 1;
  })
  .finally(() => session.close());
