import type { Git } from '../../git/run';

export interface Change {
  before: string;
  after: string;
  checks: string[];
  assignment: string;
}

export interface FormerTests {
  files: string[];
  commit: string;
}

export const formerTests: (git: Git, change: Change) => Promise<FormerTests | null> = () =>
  Promise.resolve(null);

export function onlyInspects(check: string, files: string[]): boolean {
  return check.startsWith('grep ') && files.some((file) => check.includes(file));
}
