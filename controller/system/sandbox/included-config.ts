import { replaceFileQuickly } from '../../support/files';

/** Writes a file of git settings. Gives the settings that include it for one repository, and for the sandbox's copies of that. */
export function includedIn(
  commonDir: string,
  copies: string,
  file: string,
  text: string,
): Record<string, string> {
  replaceFileQuickly(file, text);
  const literal = (folder: string): string => folder.replace(/[*?[\\]/g, String.raw`\$&`);
  const patterns = [literal(commonDir), `${literal(commonDir)}/worktrees/*`, `${literal(copies)}/*`];
  return Object.fromEntries(patterns.map((pattern) => [`includeIf.gitdir:${pattern}.path`, file]));
}

/** A value as a file of git settings has it. */
export function quoted(value: string): string {
  return `"${value.replace(/["\\]/g, String.raw`\$&`).replaceAll('\n', String.raw`\n`)}"`;
}
