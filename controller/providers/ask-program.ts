import { spawn } from 'node:child_process';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { stripVTControlCharacters } from 'node:util';
import { GenieError } from '../../protocol/errors';
import { oneLine } from '../../protocol/text';
import type { Surroundings } from './limits';

const DEADLINE_MS = 60_000;

/**
 * Sends a provider's program JSON lines, and returns the first answer that `read` makes of a line that it prints.
 * The program runs outside any repository, whose settings could run commands before anyone has trusted it.
 */
export function askProgram<Answer>(
  { program, env }: Pick<Surroundings, 'program' | 'env'>,
  args: string[],
  requests: object[],
  read: (message: unknown) => Answer | undefined,
): Promise<Answer> {
  const child = spawn(program, args, { cwd: path.sep, env, timeout: DEADLINE_MS });
  return new Promise((resolve, reject) => {
    let printed = '';
    const fail = (why: string): void => {
      reject(
        new GenieError(
          'unsupported',
          `${program} did not report its settings, so genie can't tell whether its hooks run: ${oneLine(stripVTControlCharacters(why), 400)}`,
        ),
      );
    };
    child.on('error', (error) => {
      fail(error.message);
    });
    child.on('close', (code) => {
      fail(printed.trim() || (code === null ? 'it took too long.' : `it exited with code ${code}.`));
    });
    child.stderr.on('data', (chunk: Buffer) => (printed += chunk.toString()));
    // A program that exits at once closes its input; `close` reports that.
    child.stdin.on('error', () => undefined);
    child.stdin.write(requests.map((request) => `${JSON.stringify(request)}\n`).join(''));
    createInterface({ input: child.stdout }).on('line', (line) => {
      const answer = read(jsonIn(line));
      if (answer === undefined) return;
      child.stdin.end();
      resolve(answer);
    });
  });
}

/** A wrapper script may print other lines. */
function jsonIn(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}
