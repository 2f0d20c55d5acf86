// Files that are held back for a secret or their size, and a person's permission to publish them.
import path from 'node:path';
import { oneLine, shellQuote, visible } from '../../../protocol/text';
import { checkPerson } from '../../agents/approvals/rights';
import type { Agent } from '../../entities/agent';
import type { Fact } from './facts';
import type { Run } from '../../domain/run';

const MAX_HINTED = 5;

export function heldFilesOf(run: Run): string[] {
  return [...new Set([...run.held, ...run.tasks.flatMap(({ held }) => held)])];
}

/** Normalises paths to the form that git uses, so that `./a` is `a`. */
export function repositoryPaths(files: string[]): string[] {
  return files.map((file) => path.posix.normalize(file));
}

export function letThrough(actor: Agent | undefined, files: string[]): Fact[] {
  if (files.length === 0) return [];
  checkPerson(actor, 'let a file through');
  return [{ type: 'allowed', files: repositoryPaths(files) }];
}

/** Warns of each allowed file that is not held back, since a mistyped name would otherwise silently do nothing. */
export function needlessAllowances(run: Run, files: string[]): string[] {
  const held = heldFilesOf(run);
  return repositoryPaths(files)
    .filter((file) => !held.includes(file))
    .map((file) => `${oneLine(file, 200)} is not held back now. Name a file from the top of the repository.`);
}

export function allowingHint(command: string, files: string[]): string {
  const flags = files.slice(0, MAX_HINTED).map((file) => `--allow-file ${visible(shellQuote(file))}`);
  return `If it may be published as it is, a person can run: ${command} ${flags.join(' ')}`;
}
