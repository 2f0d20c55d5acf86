import { realpathSync, statSync } from 'node:fs';
import { replaceFile } from '../support/files';
import type { Environment } from '../support/programs';

/** Where a provider saves the answer to its trust dialog. */
export interface SavedTrust {
  fileOf(cwd: string, env: Environment): string;
  trusts(file: string, folder: string): boolean;
  /** Changes nothing else in the file. Throws if it can't be read. */
  remove(file: string, folder: string): void | Promise<void>;
}

/** Keeps the file's permissions, and a link to it, as from a repository of dotfiles. */
export function rewrite(file: string, text: string): void {
  replaceFile(realpathSync(file), text, statSync(file).mode & 0o777);
}
