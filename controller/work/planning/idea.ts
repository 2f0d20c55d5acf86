// Reads what `--from` names: a text, a file or an issue.
import { existsSync, statSync } from 'node:fs';
import path from 'node:path';
import { GenieError, messageOf } from '../../../protocol/errors';
import { oneLine } from '../../../protocol/text';
import { readTextFile } from '../../support/text-file';

/** The planner gets it whole, in its first message. */
const MAX_IDEA_BYTES = 100 * 1024;

const ISSUE_NUMBER = /^(?:(?<repository>[\w.-]+\/[\w.-]+)?#|GH-)?(?<number>\d+)$/i;
const ISSUE_URL =
  /^(?:https?:\/\/)?(?:www\.)?(?<host>[\w-]+(?:\.[\w-]+)+)\/(?<repository>[\w.-]+\/[\w.-]+)\/(?:issues|pull)\/(?<number>\d+)(?:[/?#]\S*)?$/i;
/** One word with a slash or an ending; or several that start with a folder. */
const PATH = /^(?:\S*\/\S*|\S+\.[a-z]\w{0,7}|(?:~|\.\.?)\/.*\.[a-z]\w{0,7})$/i;
const DOCUMENT = /\.(?:md|markdown|txt|text|rst|adoc|org|rtf|odt|docx?|pdf)$/i;
/** A request that ends in a document's name, such as "Fix the typo in README.md" or "Add NOTES.txt". */
const SENTENCE =
  /^(?:[^\s/]+ (?:.* )?(?:a|an|the|in|into|to|from|of|and|called|named|file)|add|create|write|update|fix|remove|delete|rewrite) \S+$/i;

/** What is left out is that of the repository which gets the pull requests. */
export interface IssueName {
  host?: string | undefined;
  repository?: string | undefined;
  number: string;
}

export type Source =
  { kind: 'text'; text: string } | { kind: 'file'; file: string } | ({ kind: 'issue' } & IssueName);

export function sourceOf(from: string, cwd: string, home: string): Source {
  const given = from.trim();
  if (given === '')
    throw new GenieError(
      'usage',
      "The idea is empty. Give it in words, as a file, or as an issue's number or URL.",
    );
  const { host, repository, number } = (ISSUE_NUMBER.exec(given) ?? ISSUE_URL.exec(given))?.groups ?? {};
  if (number !== undefined) return { kind: 'issue', host: host?.toLowerCase(), repository, number };
  if (/^https?:\/\/\S+$/i.test(given)) {
    throw new GenieError(
      'usage',
      `${oneLine(given, 200)} is no issue on GitHub, and a planner can't read the web. Give the page's text instead.`,
    );
  }
  const file = path.resolve(
    cwd,
    given.replace(/^~(?=\/)/, () => home),
  );
  if (!given.includes('\n') && (existsSync(file) || looksLikeFile(given, cwd))) return { kind: 'file', file };
  checkSize('The idea', Buffer.byteLength(given));
  return { kind: 'text', text: given };
}

function looksLikeFile(given: string, cwd: string): boolean {
  if (given.length >= 1024) return false;
  if (PATH.test(given)) return true;
  const lastWord = given.slice(given.lastIndexOf(' ') + 1);
  const isAboutFile = !/^\S*\//.test(given) && existsSync(path.resolve(cwd, lastWord));
  return DOCUMENT.test(given) && !SENTENCE.test(given) && !isAboutFile;
}

export function readIdeaFile(file: string): string {
  const name = oneLine(file, 300);
  if (!existsSync(file))
    throw new GenieError(
      'not_found',
      `There is no file ${name}. Correct the path, or give the idea as a sentence, with a full stop.`,
    );
  const found = statSync(file);
  if (!found.isFile()) {
    const kind = found.isDirectory() ? 'a folder' : 'no regular file';
    throw new GenieError('usage', `${name} is ${kind}. Name a text file, or give the idea as a sentence.`);
  }
  checkSize(name, found.size);
  let text: string | null;
  try {
    text = readTextFile(file);
  } catch (error) {
    throw new GenieError('usage', `Cannot read the idea: ${messageOf(error)}. Check the file's permissions.`);
  }
  if (text === null) {
    throw new GenieError(
      'usage',
      `${name} is not UTF-8 text: it is binary, or in another encoding such as UTF-16. Save it as text with the encoding UTF-8.`,
    );
  }
  if (text.trim() === '') throw new GenieError('usage', `${name} is empty. Write the idea into it.`);
  return text.replace(/\r\n?/g, '\n').trim();
}

function checkSize(subject: string, bytes: number): void {
  if (bytes <= MAX_IDEA_BYTES) return;
  throw new GenieError(
    'limit_exceeded',
    `${subject} has ${Math.ceil(bytes / 1024)} KiB; the limit is ${MAX_IDEA_BYTES / 1024} KiB. Put the details in a file of the repository, and name that in a shorter text.`,
  );
}
