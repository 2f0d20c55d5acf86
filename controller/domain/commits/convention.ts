// How a repository words its commits, learnt from its linters' rules and its recent history. A rule outranks the history.

export type SubjectCase = 'upper-first' | 'lower-first' | 'lower' | 'upper';

/** What a repository's configuration demands. A missing field means that it says nothing. */
export interface Rules {
  isConventional?: boolean;
  types?: string[];
  scopes?: string[];
  scope?: 'required' | 'forbidden';
  subjectCase?: SubjectCase;
  hasFullStop?: boolean;
  maxHeader?: number;
  maxSubject?: number;
  maxLine?: number;
  needsBody?: boolean;
  signsOff?: boolean;
}

/** What stands before the subject. Types, scopes, areas and keys come most used first. */
export type Prefix =
  | { kind: 'none' }
  /** If `isClosed`, no other scope is allowed. */
  | { kind: 'conventional'; types: string[]; scopes: string[]; isClosed: boolean; scope: Rules['scope'] }
  /** As in `net: close the socket`. In `form`, `%` stands for the area. */
  | { kind: 'area'; areas: string[]; form: string }
  /** As in `[ABC-12] Close the socket`. In `form`, `%` stands for the ticket. */
  | { kind: 'ticket'; keys: string[]; form: string };

export interface Convention extends Required<Pick<Rules, 'subjectCase' | 'maxHeader' | 'signsOff'>> {
  prefix: Prefix;
  hasFullStop: boolean;
  maxSubject: number;
  /** Without a limit, a word that is longer than a line stays whole. */
  maxLine: number | null;
  needsBody: boolean;
}

export const STANDARD_TYPES = 'feat fix chore docs refactor test perf build ci style revert'.split(' ');
export const CONVENTIONAL_HEADER = /^(?<type>[a-z]+)(?:\((?<scope>[^()]+)\))?(?<mark>!?): (?<subject>.+)/i;
export const SIGN_OFF = /^Signed-off-by: /m;

const OTHER_TYPES = ['feature', 'bugfix', 'hotfix', 'doc', 'tests', 'deps', 'release'];
const TICKET_HEADER = /^(?<form>[[(]?(?<name>[A-Z][A-Z\d]+-|#)\d+[\])]?(?::| -)? )(?<subject>.+)/;
const AREA_HEADER = /^(?<form>(?<name>[\w./-]+): |\[(?<bracketed>[\w./ -]+)\]:? )(?<subject>.+)/;
/** Messages that a tool has worded. */
const UNTYPICAL = /^(initial commit|first commit|init$|merge |revert |reapply |fixup!|squash!|v?\d+\.\d+)/i;
const USUAL_HEADER_LENGTH = 72;
/** Fewer commits than this may share a trait by chance. */
const MIN_HABIT = 3;

/** `history` holds whole messages, newest first. */
export function conventionOf(rules: Rules, history: string[]): Convention {
  return learn(rules, history, MIN_HABIT);
}

/** The convention, with the prefix and the sign-off of one message that a hook has accepted. */
export function imitating(convention: Convention, example: string): Convention {
  const { prefix, subjectCase, signsOff } = learn({}, [example], 1);
  return {
    ...convention,
    ...(prefix.kind !== 'none' && { prefix, subjectCase }),
    signsOff: signsOff || convention.signsOff,
  };
}

/** `minHabit` is how many messages it takes to make a habit. */
function learn(rules: Rules, history: string[], minHabit: number): Convention {
  const messages = history.filter((message) => message !== '' && !UNTYPICAL.test(headerIn(message)));
  const isHabit = (count: number): boolean => count >= minHabit && count * 2 > messages.length;
  const { prefix, subjects } = prefixOf(rules, messages.map(headerIn), isHabit);
  const lower = subjects.filter((subject) => /^\p{Ll}/u.test(subject)).length;
  const upper = subjects.filter((subject) => /^\p{Lu}/u.test(subject)).length;
  const isLower = prefix.kind === 'conventional' ? lower >= upper : isHabit(lower);
  const maxHeader = rules.maxHeader ?? USUAL_HEADER_LENGTH;
  return {
    prefix,
    subjectCase: rules.subjectCase ?? (isLower ? 'lower-first' : 'upper-first'),
    hasFullStop: rules.hasFullStop ?? isHabit(subjects.filter((subject) => subject.endsWith('.')).length),
    maxHeader,
    maxSubject: rules.maxSubject ?? maxHeader,
    maxLine: rules.maxLine ?? null,
    needsBody: rules.needsBody ?? false,
    signsOff: rules.signsOff ?? isHabit(messages.filter((message) => SIGN_OFF.test(message)).length),
  };
}

export function headerIn(message: string): string {
  return message.split('\n', 1)[0] ?? '';
}

function prefixOf(
  rules: Rules,
  headers: string[],
  isHabit: (count: number) => boolean,
): { prefix: Prefix; subjects: string[] } {
  const parsed = (pattern: RegExp): Partial<Record<string, string>>[] =>
    headers.map((header) => pattern.exec(header)?.groups).filter((groups) => groups !== undefined);
  const subjectsOf = (found: Partial<Record<string, string>>[]): string[] =>
    found.flatMap(({ subject }) => subject ?? []);

  const known = rules.types ?? [...STANDARD_TYPES, ...OTHER_TYPES];
  const typed = parsed(CONVENTIONAL_HEADER).filter(({ type = '' }) => known.includes(type));
  if (rules.isConventional ?? typed.length * 2 > headers.length) {
    const used = mostUsed(typed.map(({ scope }) => scope));
    const { scopes: allowed = used } = rules;
    const scopes = [...new Set([...used.filter((scope) => allowed.includes(scope)), ...allowed])];
    const types = rules.types ?? [
      ...new Set([...mostUsed(typed.map(({ type }) => type)), ...STANDARD_TYPES]),
    ];
    const isAlwaysScoped = isHabit(typed.length) && typed.every(({ scope }) => scope !== undefined);
    const scope = rules.scope ?? (isAlwaysScoped ? 'required' : undefined);
    return {
      prefix: { kind: 'conventional', types, scopes, isClosed: rules.scopes !== undefined, scope },
      subjects: subjectsOf(typed),
    };
  }
  const tickets = parsed(TICKET_HEADER);
  if (isHabit(tickets.length)) {
    const [form = ''] = mostUsed(tickets.map((each) => each.form?.replace(/([A-Z][A-Z\d]+-|#)\d+/, '%')));
    const keys = mostUsed(tickets.map(({ name }) => name));
    return { prefix: { kind: 'ticket', keys, form }, subjects: subjectsOf(tickets) };
  }
  const areas = parsed(AREA_HEADER);
  if (isHabit(areas.length)) {
    const [form = ''] = mostUsed(areas.map((each) => each.form?.replace(/[\w./-][\w./ -]*/, '%')));
    const names = mostUsed(areas.map(({ name, bracketed }) => name ?? bracketed));
    return { prefix: { kind: 'area', areas: names, form }, subjects: subjectsOf(areas) };
  }
  return { prefix: { kind: 'none' }, subjects: headers };
}

/** The distinct values, by how often they occur. */
export function mostUsed(values: (string | undefined)[]): string[] {
  const counts = new Map<string, number>();
  for (const value of values) if (value !== undefined) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort(([, one], [, other]) => other - one).map(([value]) => value);
}
