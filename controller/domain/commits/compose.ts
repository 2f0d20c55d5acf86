// Words a change in a repository's convention.
import { visible } from '../../../protocol/text';
import { CONVENTIONAL_HEADER, mostUsed, SIGN_OFF, type Convention, type Prefix } from './convention';
import { isWorded } from './subject';

export interface Change {
  kind: 'work' | 'fix' | 'merge';
  /** Best first. The first that fits is taken, or else the last is cut short. */
  subjects: string[];
  body?: string | null;
  /** The changed files, which suggest a type, and a scope or an area. */
  files?: string[];
  /** Texts that may name the work's ticket, the likeliest first. */
  mentions?: string[];
}

const LINE_WIDTH = 72;
/** The types that suit a subject's first word, or else all of its files. The first that a repository has is taken. */
const BY_VERB: [RegExp, string[]][] = [
  [/^(fix|repair|correct|mend|resolve|prevent|avoid)\b/i, ['fix']],
  [/^(refactor|rename|move|extract|simplify|restructure|inline|tidy|split)\b/i, ['refactor', 'chore']],
  [/^(optimi[sz]e|speed)\b/i, ['perf', 'refactor']],
  [/^(bump|upgrade)\b/i, ['build', 'chore']],
];
const BY_FILES: [RegExp, string[]][] = [
  [/^docs?\/|\.(mdx?|rst|adoc)$/i, ['docs']],
  [/(^|\/)(tests?|specs?|__tests__)\/|[._](test|spec)\.\w+$|(^|\/)test_[^/]+$/, ['test']],
  [/^\.(github\/workflows|circleci)\/|^\.gitlab-ci\.yml$/, ['ci', 'build', 'chore']],
];
const BY_KIND: Record<Change['kind'], string[]> = {
  work: ['feat'],
  fix: ['fix'],
  // A merge must not show in a changelog, or cause a release.
  merge: ['chore', 'merge', 'build', 'ci', 'refactor', 'style'],
};
const SYNONYMS: Partial<Record<string, string>> = {
  feature: 'feat',
  bugfix: 'fix',
  doc: 'docs',
  tests: 'test',
};
const TICKET = /^([A-Z][A-Z\d]+-|#)\d+$/;
const CONTAINERS = /^(src|lib|packages|apps|crates|pkg|internal|cmd)$/;
const DANGLING = /([\s,:;(-]+(a|an|and|as|at|by|for|from|in|into|of|on|or|that|the|to|with))*[\s,:;(-]*$/i;

/** The first line of a message, which also suits a pull request's title. */
export function headerFor(convention: Convention, change: Change): string {
  const stop = convention.hasFullStop ? '.' : '';
  let header = '';
  for (const given of change.subjects.map(plainLine).filter(Boolean)) {
    const { lead, subject } = withPrefix(convention.prefix, given, change);
    const room = Math.min(convention.maxHeader - lead.length, convention.maxSubject) - stop.length;
    const cased = inCase(convention, subject);
    header = `${lead}${cutAtWord(cased, room)}${stop}`;
    if (cased.length <= room) break;
  }
  return header;
}

/** A whole message. `signer` is the committer, as in `Name <address>`. */
export function messageFor(convention: Convention, change: Change, signer: string): string {
  const header = headerFor(convention, change);
  const told = visible(change.body ?? '').trim();
  const [best = ''] = change.subjects.map(plainLine).filter(Boolean);
  // The body is left out only where the header says the same. The first word may differ, as "add" from "Added".
  const isRepeat = (text: string): boolean =>
    !text.includes('\n') && header.toLowerCase().includes(plainLine(text).toLowerCase().replace(/^\S+ /, ''));
  const body = [told, best].find((text) => text !== '' && (convention.needsBody || !isRepeat(text)));
  const message = body === undefined ? header : `${header}\n\n${wrapped(body, convention.maxLine)}`;
  return signedOff(convention, message, signer);
}

/** Adds the trailer as `git commit -s` does, if the repository signs off and the message has none. */
export function signedOff({ signsOff }: Convention, message: string, signer: string): string {
  if (!signsOff || SIGN_OFF.test(message)) return message;
  const [, ...paragraphs] = message.split('\n\n');
  const hasTrailers = paragraphs
    .at(-1)
    ?.split('\n')
    .every((line) => /^\w+(-\w+)+: /.test(line));
  return `${message}\n${hasTrailers ? '' : '\n'}Signed-off-by: ${signer}`;
}

function withPrefix(prefix: Prefix, given: string, change: Change): { lead: string; subject: string } {
  const worded = (isWorded(given) ? CONVENTIONAL_HEADER.exec(given)?.groups : undefined) ?? {};
  const { subject = given } = worded;
  const { kind, files = [], mentions = [] } = change;
  switch (prefix.kind) {
    case 'none':
      return { lead: '', subject };
    case 'ticket': {
      const ticket = ticketIn([subject, ...mentions], prefix.keys);
      if (ticket === undefined) return { lead: '', subject };
      const rest = subject.replace(new RegExp(`^[[(]?${ticket}[\\])]?[: -]+`, 'i'), '');
      return { lead: prefix.form.replace('%', ticket), subject: rest };
    }
    case 'area': {
      if (prefix.areas.some((area) => subject.startsWith(prefix.form.replace('%', area))))
        return { lead: '', subject };
      const area = placeAmong(prefix.areas, files) ?? folderOf(files);
      return { lead: area === undefined ? '' : prefix.form.replace('%', () => area), subject };
    }
    case 'conventional': {
      const { types } = prefix;
      const wanted = [worded.type, ...(kind === 'merge' ? [] : typesFor(subject, files)), ...BY_KIND[kind]];
      const isCalled =
        (name: string | undefined) =>
        (type: string): boolean =>
          (SYNONYMS[type.toLowerCase()] ?? type.toLowerCase()) === name;
      const [type = 'chore'] = [
        ...[...wanted, 'chore'].flatMap((name) => types.find(isCalled(name)) ?? []),
        ...types,
      ];
      const scope = scopeFor(prefix, worded.scope, { ...change, subjects: [subject] });
      return { lead: `${type}${scope === undefined ? '' : `(${scope})`}${worded.mark ?? ''}: `, subject };
    }
  }
}

function scopeFor(
  { scopes, isClosed, scope: need }: Prefix & { kind: 'conventional' },
  given: string | undefined,
  { subjects, files = [], mentions = [] }: Change,
): string | undefined {
  if (need === 'forbidden') return undefined;
  const keys = scopes.flatMap((name) => TICKET.exec(name)?.[1] ?? []);
  const names = scopes.filter((name) => !TICKET.test(name));
  const isAllowed = given !== undefined && (!isClosed || scopes.includes(given));
  const fitting = isAllowed
    ? given
    : (ticketIn([...subjects, ...mentions], keys) ?? placeAmong(names, files));
  if (fitting !== undefined || need !== 'required') return fitting;
  const words = subjects
    .join(' ')
    .toLowerCase()
    .split(/[^\w-]+/);
  const named = names.find((name) => words.includes(name));
  return named ?? (isClosed ? undefined : folderOf(files)) ?? names[0] ?? 'repo';
}

/** A ticket is never made up, nor taken from other people's commits. */
function ticketIn(texts: string[], keys: string[]): string | undefined {
  if (keys.length === 0) return undefined;
  return new RegExp(`(?<![a-z\\d])(${keys.join('|')})\\d+`, 'i').exec(texts.join('\n'))?.[0].toUpperCase();
}

function typesFor(subject: string, files: string[]): string[] {
  return [
    ...BY_FILES.filter(([pattern]) => files.length > 0 && files.every((file) => pattern.test(file))),
    ...BY_VERB.filter(([pattern]) => pattern.test(subject)),
  ].flatMap(([, types]) => types);
}

/** The name that is a folder, or the stem, of most of the files. */
function placeAmong(names: string[], files: string[]): string | undefined {
  const placeOf = (file: string): string | undefined => {
    const route = `/${file.toLowerCase().replace(/\.[^/]*$/, '')}/`;
    return names.find((name) => route.includes(`/${name.toLowerCase()}/`));
  };
  return mostUsed(files.map(placeOf))[0];
}

/** The top folder, or file, that most of the files are in. */
function folderOf(files: string[]): string | undefined {
  const tops = files.map((file) => file.split('/').find((part) => !CONTAINERS.test(part)));
  return mostUsed(tops.map((top) => top?.toLowerCase().match(/[a-z\d][\w-]{0,19}/)?.[0]))[0];
}

function inCase({ subjectCase, prefix }: Convention, subject: string): string {
  switch (subjectCase) {
    case 'lower':
      return subject.toLowerCase();
    case 'upper':
      return subject.toUpperCase();
    case 'upper-first':
      // A file's or a function's name stays as it is, unless a linter may object.
      return prefix.kind !== 'conventional' && /^\S*(\p{Ll}\p{Lu}|[./_]\w)/u.test(subject)
        ? subject
        : subject.replace(/^\p{Ll}/u, (letter) => letter.toUpperCase());
    case 'lower-first': {
      // A heading with a capital for each word loses all of those.
      const isHeading = /^\p{Lu}/u.test(subject) && !/ \p{Ll}\S{3}/u.test(subject);
      const capitals = isHeading ? /^\p{Lu}+|(?<= )\p{Lu}(?=\p{Ll}+( |$))/gu : /^\p{Lu}+/gu;
      return subject.replace(capitals, (letters) => letters.toLowerCase());
    }
  }
}

/** One line, without what opens a heading or a list, which git or a hook would take for a comment or an option. */
function plainLine(text: string): string {
  return visible(text)
    .replace(/\s+/g, ' ')
    .replace(/^([#*-]+ | )+/, '')
    .replace(/(?<![ .])[ .]+$/, '');
}

function cutAtWord(text: string, room: number): string {
  if (text.length <= room) return text;
  const end = text.lastIndexOf(' ', room);
  const start = end > 0 ? text.slice(0, end) : text.slice(0, Math.max(room, 1)).replace(/\p{Cs}$/u, '');
  return start.replace(DANGLING, '').replace(/\.+$/, '') || start;
}

function wrapped(text: string, maxLine: number | null): string {
  const width = Math.min(LINE_WIDTH, maxLine ?? LINE_WIDTH);
  const lines: string[] = [];
  for (let rest of text.split('\n')) {
    while (rest.length > width) {
      const before = rest.lastIndexOf(' ', width);
      const space = before > 0 ? before : rest.indexOf(' ', width);
      const end = Math.min(space > 0 ? space : rest.length, maxLine ?? Infinity);
      if (end >= rest.length) break;
      lines.push(rest.slice(0, end).trimEnd());
      rest = rest.slice(end).trimStart();
    }
    lines.push(rest.trimEnd());
  }
  return lines.join('\n');
}
