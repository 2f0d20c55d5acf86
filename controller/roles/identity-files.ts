import { readdirSync, statSync } from 'node:fs';
import path from 'node:path';
import { readConfigFile } from '../settings/file';
import { nameKey } from '../support/names';

export const SOUL = 'SOUL.md';
export const HEARTBEAT = 'HEARTBEAT.md';
export const AGENTS = 'AGENTS.md';

const LEADING_COMMENTS = /^(?:\s*<!--[\s\S]*?-->)+/;

/** What is in a folder, sorted; nothing for a folder that is not there. */
export function entriesOf(folder: string): string[] {
  try {
    return statSync(folder, { throwIfNoEntry: false }) ? readdirSync(folder).sort() : [];
  } catch {
    return [];
  }
}

/** The path of a folder's entry, in whatever letter case it was saved. */
export function findEntry(folder: string, name: string): string | undefined {
  const matches = entriesOf(folder).filter((entry) => nameKey(entry) === nameKey(name));
  const found = matches.includes(name) ? name : matches[0];
  return found && path.join(folder, found);
}

export function hasIdentityFiles(folder: string): boolean {
  return entriesOf(folder).some((entry) => [SOUL, HEARTBEAT, AGENTS].map(nameKey).includes(nameKey(entry)));
}

/** A Markdown file's text, the same however it was saved. */
export function readMarkdown(file: string): string {
  return readConfigFile(file).replace(/\r\n?/g, '\n');
}

/** Comments at the top are notes to whoever edits the file, such as those that `agent init` leaves. */
export function forModel(markdown: string): string | undefined {
  return markdown.replace(LEADING_COMMENTS, '').trim() || undefined;
}
