import { readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { readConfigFile } from '../settings/file';
import { namesIn } from '../../support/folders';
import { nameKey, sameName } from '../../support/names';

export const SOUL = 'SOUL.md';
export const HEARTBEAT = 'HEARTBEAT.md';
export const AGENTS = 'AGENTS.md';

const LEADING_COMMENTS = /^(?:\s*<!--[\s\S]*?-->)+/;

/** The path of a folder's entry, in whatever letter case it was saved. */
export function findEntry(folder: string, name: string): string | undefined {
  const matches = namesIn(folder).filter((entry) => sameName(entry, name));
  const found = matches.includes(name) ? name : matches[0];
  return found && path.join(folder, found);
}

export function hasIdentityFiles(folder: string): boolean {
  return namesIn(folder).some((entry) => [SOUL, HEARTBEAT, AGENTS].map(nameKey).includes(nameKey(entry)));
}

/** A Markdown file's text, the same however it was saved. */
export function readMarkdown(file: string): string {
  return readConfigFile(file).replace(/\r\n?/g, '\n');
}

/** What shows of a file in any encoding; nothing where it can't be read. */
export function asciiOf(file: string): string {
  try {
    const text = statSync(file).isFile() ? readFileSync(file, 'utf8') : '';
    return text.replaceAll('\u00a0', ' ').replace(/[^\t\n\r -~]/g, '');
  } catch {
    return '';
  }
}

/** Comments at the top are notes to whoever edits the file, such as those that `agent init` leaves. */
export function forModel(markdown: string): string | undefined {
  return markdown.replace(LEADING_COMMENTS, '').trim() || undefined;
}
