import { MAX_INLINE_LENGTH } from './blocks';
import { STEP_WORD } from './headings';
import { ID, type GroupIds } from './ids';

/** An id as it stands in a value. */
export interface Mention {
  written: string;
  offset: number;
}

export type Reference =
  | { kind: 'group'; from: Mention; to?: Mention }
  | { kind: 'wave'; from: string; to?: string }
  | { kind: 'step'; word: string; from: Mention; to?: Mention }
  | { kind: 'all'; except: string[] }
  | { kind: 'earlier' | 'previous' }
  | { kind: 'outside'; text: string };

export interface Value {
  references: Reference[];
  /** The rest of the text: what is in parentheses, after the list, or around an id. */
  remarks: string[];
}

const NONE =
  /^\s*(?:(?:none|nothing|nil|null|n\/a|no (?:dependenc|deps|other|group)\w*|no(?=\W*$))(?![\w-])|[-–—]?\s*$)/i;
const COMMENTARY = /[.!](?:\s|$)|\s(?:[–—]|--?)\s|—(?!\w{1,3}\b)|:\s/g;
const CONNECTOR =
  /[,;+&]|(?<=\b\w{0,2}\d[a-z]?|\b[a-z]|\s)\/(?=\s|\w{1,3}\b|group)|\s(?:and|plus|then)(?=\s)|→/gi;
const END = String.raw`(?![\w#/]|[-.]\w)`;
const THROUGH = String.raw`\s*(?:[-–—]|\.{2,3}|\s(?:to|through|thru)\s)\s*`;
const GROUP = String.raw`(?:(?:(?:task|execution|work)\s+)?groups?[\s_-]*#?)`;
const LEAD_IN = String.raw`^\s*(?:(?:after|not before|both|only|also|needs|requires|all(?: of)?)\s+)?`;
const GROUPS = new RegExp(
  String.raw`${LEAD_IN}(${GROUP})?(${ID})(?:${THROUGH}${GROUP}?(${ID}))?${END}`,
  'id',
);
const NAMED = new RegExp(String.raw`${LEAD_IN}(${GROUP})?([\p{L}\d][\p{L}\d_-]*)`, 'idu');
const WAVES = new RegExp(String.raw`${LEAD_IN}waves?[\s-]*(${ID})(?:${THROUGH}(${ID}))?${END}`, 'i');
const STEPS = new RegExp(
  String.raw`${LEAD_IN}(?:(${STEP_WORD})s?[\s-]*#?)?(${ID})(?:${THROUGH}(?:${STEP_WORD}\s*)?(${ID}))?${END}`,
  'id',
);
const EARLIER =
  /^\s*(?:all|every\w*)\s+(?:of\s+)?(?:the\s+)?(?:groups\s+)?(?:previous|prior|preceding|earlier|above|before)\b/i;
const ALL =
  /^\s*(?:all|every(?:thing)?)(?:\s+(?:of|the|others?|groups?|phases|tasks|steps|else|remaining|complete|done|merged))*\s*$/i;
const PREVIOUS = /^\s*(?:the\s+)?(?:previous|prior|preceding)(?:\s+(?:group|phase|task|step))?\s*$/i;
const OF_ANOTHER_WISH = /^\s*(?:of|in|from)\s+(?!this\b)(?:.*\bwish\b|\S+-\S)/i;
export const NOT_A_DEPENDENCY =
  /\b(?:parallel|independent\w*|alongside|concurrent\w*|not(?! before| until)|blocks|unblocks)(?![\w-])/i;

/** Reads a list of groups as people write it: `Groups 1, 2 and 4-6 (why)`. */
export function readValue(raw: string, ids: GroupIds): Value {
  const text = withoutAsides(raw.slice(0, MAX_INLINE_LENGTH));
  const value: Value = {
    references: [],
    remarks:
      raw
        .slice(0, MAX_INLINE_LENGTH)
        .replace(/~~.*?~~/g, '')
        .match(/(?<!\])\([^()]*(?:\([^()]*\)[^()]*)*\)?/g) ?? [],
  };
  if (NONE.test(text)) {
    value.remarks.push(text);
    return value;
  }
  const exception = /\b(?:except|but)(?: for)? /i.exec(text);
  if (exception && ALL.test(text.slice(0, exception.index).replace(',', ''))) {
    const except = groupsNamed(text.slice(exception.index + exception[0].length), ids);
    return { references: [{ kind: 'all', except }], remarks: [] };
  }
  const listEnd = commentaryStart(text);
  const cuts = [...text.slice(0, listEnd).matchAll(CONNECTOR)];
  let start = 0;
  for (const cut of [...cuts, undefined]) {
    const item = text.slice(start, cut?.index ?? listEnd);
    if (NOT_A_DEPENDENCY.test(item)) {
      // What follows "parallel with" is not waited for, however many groups it lists.
      const before = item.slice(0, item.search(NOT_A_DEPENDENCY));
      if (GROUPS.test(before)) readItem(value, before, start, ids);
      else if (!/^\s*(?:(?:can|may|runs?|be|is|in|it|does|but|fully)\s+)*$/i.test(before))
        readItem(value, item, start, ids);
      value.remarks.push(text.slice(start + before.length, listEnd));
      break;
    }
    if (item.trim() !== '') readItem(value, item, start, ids);
    start = cut ? cut.index + cut[0].length : listEnd;
  }
  value.remarks.push(text.slice(listEnd));
  return value;
}

/** Blanks parentheses, struck text and Markdown's marks, so that offsets stay those of the source. */
function withoutAsides(raw: string): string {
  const blank = (part: string): string => ' '.repeat(part.length);
  let depth = 0;
  return raw
    .replace(/~~.*?~~|<!--.*?-->|<\/?\w+ ?\/?>|(?<!\w)_+|_+(?!\w)|[`*[\]"“”\\]/g, blank)
    .replace(/[^]/g, (character) => {
      if (character === '(') depth++;
      const isAside = depth > 0;
      if (character === ')' && isAside) depth--;
      return isAside ? ' ' : character;
    });
}

function commentaryStart(text: string): number {
  const endsRange = new RegExp(String.raw`^${GROUP}?${ID}\s*(?:$|[,;.]|and\b)`, 'i');
  for (const { 0: mark, index } of text.matchAll(COMMENTARY)) {
    if (!/[-–—]/.test(mark) || !endsRange.test(text.slice(index + mark.length))) return index;
  }
  return text.length;
}

function readItem(value: Value, item: string, offset: number, ids: GroupIds): void {
  const { references } = value;
  const wave = WAVES.exec(item);
  if (wave?.[1]) references.push({ kind: 'wave', from: wave[1], to: wave[2] });
  else if (EARLIER.test(item)) references.push({ kind: 'earlier' });
  else if (ALL.test(item)) references.push({ kind: 'all', except: [] });
  else if (PREVIOUS.test(item)) references.push({ kind: 'previous' });
  else if (!readSteps(value, item, offset) && !readGroups(value, item, offset, ids))
    references.push({ kind: 'outside', text: item.trim() });
}

/** Reads an item like `Phase 1`, or the `2` of `Phases 1 and 2`. False if the item names no step. */
function readSteps({ references, remarks }: Value, item: string, offset: number): boolean {
  const match = STEPS.exec(item);
  const last = references.at(-1);
  const word = match?.[1]?.toLowerCase() ?? (last?.kind === 'step' ? last.word : undefined);
  const from = mentionIn(match, 2, offset);
  if (!match || !from || word === undefined || (!match[1] && !/^\d/.test(from.written))) return false;
  const rest = item.slice(match[0].length);
  if (OF_ANOTHER_WISH.test(rest)) return false;
  references.push({ kind: 'step', word, from, to: mentionIn(match, 3, offset) });
  remarks.push(rest);
  return true;
}

function mentionIn(match: RegExpExecArray | null, at: number, offset: number): Mention | undefined {
  return match?.[at] ? { written: match[at], offset: offset + (match.indices?.[at]?.[0] ?? 0) } : undefined;
}

function readGroups(value: Value, written: string, offset: number, ids: GroupIds): boolean {
  // `#2` is an issue, unless there is such a group.
  const isNumber = ids.find(/^\s*#(\d+)\s*$/.exec(written)?.[1] ?? '-').length > 0;
  const item = isNumber ? written.replace('#', ' ') : written;
  const usual = GROUPS.exec(item);
  const match = usual ?? NAMED.exec(item);
  const from = mentionIn(match, 2, offset);
  if (!match || !from) return false;
  const rest = item.slice(match[0].length);
  const isAlone = /^\s*(?:(?:is |are )?(?:only|done|merged|completed?)\s*)?$/i.test(rest);
  const isKnown = ids.find(from.written).length > 0;
  const saysGroup = match[1] !== undefined || /^g\d/i.test(from.written);
  // "2 approvals" and "a release" start like ids, and "v2" looks like one.
  const isId = usual !== null && isAlone && !/^v\d/i.test(from.written);
  const isListed = new RegExp(String.raw`^(?:\s+${ID})+\s*$`, 'i').test(rest);
  const isGroup = saysGroup
    ? usual !== null || isKnown || isAlone
    : isId || (isKnown && (isAlone || isListed));
  if (!isGroup || OF_ANOTHER_WISH.test(rest)) return false;

  const last = value.references.at(-1);
  if (last?.kind === 'wave' && !saysGroup) value.references.push({ kind: 'wave', from: from.written });
  else value.references.push({ kind: 'group', from, to: mentionIn(match, 3, offset) });
  if (isListed) readGroups(value, rest, offset + match[0].length, ids);
  else value.remarks.push(rest.replace(/^\s*or\s+(?!g)/i, 'or group '));
  return true;
}

/** The groups that a table cell or a list item names, whatever else it says. */
export function groupsNamed(raw: string, ids: GroupIds): string[] {
  return readValue(raw, ids).references.flatMap((reference) => {
    if (reference.kind === 'outside') return ids.find(/^\w*\d\w*(?= )/.exec(reference.text)?.[0] ?? '-');
    if (reference.kind !== 'group' && (reference.kind !== 'step' || reference.word !== ids.word)) return [];
    return reference.to
      ? ids.between(reference.from.written, reference.to.written)
      : ids.find(reference.from.written);
  });
}
