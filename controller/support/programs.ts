import { execFile } from 'node:child_process';
import { accessSync, constants, statSync } from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';

export type Environment = Record<string, string>;

export const runProgram = promisify(execFile);

/** The absolute path of `command`, looked up as a shell would on `searchPath`. */
export function findProgram(command: string, searchPath: string | undefined): string | null {
  const candidates = command.includes('/')
    ? [path.resolve(command)]
    : (searchPath ?? '')
        .split(path.delimiter)
        .filter((folder) => path.isAbsolute(folder))
        .map((folder) => path.join(folder, command));
  return candidates.find(isExecutable) ?? null;
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}
