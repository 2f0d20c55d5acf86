import { MAX_INLINE_LENGTH, type Block } from './blocks';
import { providerNamed } from './provider-name';

const NAMES = {
  dependsOn: /^(?:depends?[-_ ]?(?:up)?on|depends|dependency|dependencies|deps|blocked[-_ ]by)$/,
  blocks: /^(?:blocks|unblocks)$/,
  validation:
    /^(?:(?:(?:manual|automated|final|overall|full|global|end-to-end) )?(?:validations?|validate|verifications?|verify)(?: (?:commands?|scripts?|steps?|gates?|plan|checklist|checks))?|how to (?:test|verify|validate|check)(?: it| this)?|(?:test|check) commands?)$/,
  /** A label such as "Tests", which may hold checks or describe the tests to write. */
  tests:
    /^(?:(?:(?:manual|automated|final|independent|unit|integration|e2e|smoke|quality|acceptance|run(?: the)?|to) )?(?:tests?|testing|checks?)(?: (?:plan|steps?|strategy|it))?|(?:quality )?gates?|checkpoint|proof|done when|verified by|(?:test(?:s|ing)?|validation|verification) (?:and|&|\/) (?:test(?:s|ing)?|validation|verification))$/,
  role: /^(?:agent|role)$/,
  provider: /^provider$/,
  work: /^(?:goals?|deliverables?|acceptance(?: criteria)?)$/,
};
export type LabelName = keyof typeof NAMES;

export interface Label {
  /** Null for a label that means nothing to genie, such as `**Files:**`. It still ends the one before it. */
  name: LabelName | null;
  /** What follows on its line: inline Markdown. */
  value: string;
  block: Block;
}

/** A label with the blocks up to the next one. */
export interface Field extends Label {
  body: Block[];
}

const NAME = String.raw`(\p{L}[\p{L} _/&2-]{0,40}?)(?: ?\([^)]{0,200}\))?`;
const ASIDE = String.raw`(?: ?\([^)]{0,200}\))?`;
const MARKED = new RegExp(
  String.raw`^(\*{1,3}|_{1,3}|\x60)${NAME} ?[:：]? ?\1${ASIDE}( ?[:：]| [-–—] )?`,
  'u',
);
const BARE = new RegExp(String.raw`^(\*{0,3}|\x60)${NAME} ?(?:[:：]|$)`, 'u');
const DECORATION = /^(?:\p{Extended_Pictographic}\uFE0F? ?|\d{1,2}(?:\.\d{1,2})*\.? )+/u;
/** These labels state a dependency only when a group follows them. */
const NEEDS = /^(?:requires|needs|prerequisites?|(?:runs? |starts? )?after|waits? (?:for|on))$/;
const STARTS_WITH_GROUP = /^\W*(?:(?:task )?(?:group|phase|task|step)s? \w{1,4}\b|g\d)/i;

/** The kind of label that these words are, or null if genie does not know it. */
export function nameOf(words: string): LabelName | null {
  const word = words
    .replace(/ ?\(.*|:.*/, '')
    .trim()
    .toLowerCase();
  return (Object.keys(NAMES) as LabelName[]).find((key) => NAMES[key].test(word)) ?? null;
}

/** Whether the line is a label like `Expected: PASS` or `Output:`, which describes the command before it. */
export function isOutputLabel(raw: string): boolean {
  return /^[*_]*(?:expect(?:ed|s)?|(?:sample |example )?output|examples?|result)(?: [\w ]{1,20})?(?: \([^)]*\))?[*_]*(?::|$)/i.test(
    raw.slice(0, 80),
  );
}

export function labelOf(block: Block): Label | undefined {
  if (block.kind === 'code' || block.kind === 'rule') return undefined;
  const raw = (block.kind === 'row' ? rowAsLine(block.cells) : summaryAsLine(block.raw)).replace(
    DECORATION,
    '',
  );
  const start = raw.slice(0, MAX_INLINE_LENGTH);
  const marked = MARKED.exec(start);
  const [whole, mark = '', written = ''] = marked ?? BARE.exec(start) ?? [];
  if (whole === undefined) return undefined;
  const word = written.trim().toLowerCase();
  const value = raw.slice(whole.length).trim();
  const name = NEEDS.test(word) && STARTS_WITH_GROUP.test(value) ? 'dependsOn' : nameOf(word);
  const hasColon = /[:：]/.test(whole);
  const isLabel =
    name === null
      ? mark.length > 1 && (hasColon || value === '')
      : hasColon ||
        block.kind === 'heading' ||
        (mark.length > 1 && (value === '' || needsNoColon(name, value)));
  if (!isLabel) return undefined;
  // In `**depends-on: Group 1**`, the mark that opened the label closes after the value.
  return { name, block, value: marked || mark === '' ? value : value.replace(mark, ' ').trim() };
}

/** Some labels are ordinary words, which may open a sentence in bold. */
function needsNoColon(name: LabelName, value: string): boolean {
  return name === 'provider' ? providerNamed(value) !== undefined : name !== 'role' && name !== 'tests';
}

/**
 * Rewrites a table row like `| Depends on | Group 1 |` as a label's line. A row with one
 * filled cell gives that cell.
 */
function rowAsLine([first = '', ...rest]: string[]): string {
  if (rest.every((cell) => cell === '')) return first;
  return rest.length === 1 ? `${first.replace(/:(?=\W*$)/, '')}: ${rest.join('')}` : '';
}

/** `<summary>Validation</summary>` is a label for what it folds away. */
function summaryAsLine(raw: string): string {
  const [whole, title = ''] = /^(?:<details[^>]{0,40}> ?)?<summary>(.{1,80}?)<\/summary>/i.exec(raw) ?? [];
  const words = title
    .replace(/<\/?\w+>|[*:]/g, '')
    .trim()
    .replace(DECORATION, '');
  return whole !== undefined && holdsChecks(nameOf(words)) ? `**${words}:**${raw.slice(whole.length)}` : raw;
}

/** Splits blocks at their labels. A label's body also ends at a heading or a rule. */
export function fieldsOf(blocks: Block[]): Field[] {
  const fields: Field[] = [];
  let open: Field | undefined;
  for (const block of blocks.flatMap(splitAtLabels)) {
    const label = labelOf(block);
    if (label && !isPartOf(open, label)) fields.push((open = { ...label, body: [] }));
    else if (endsField(open, block)) open = undefined;
    else open?.body.push(block);
  }
  return fields;
}

function endsField(open: Field | undefined, block: Block): boolean {
  if (block.kind === 'text' && /^<\/details>/i.test(block.raw))
    return open?.block.kind === 'text' && /<summary>/i.test(open.block.raw);
  if (block.kind !== 'heading') return block.kind === 'rule';
  const isSubheading = open?.block.kind === 'heading' && open.block.level < block.level;
  return !(isSubheading && holdsChecks(open.name));
}

export function holdsChecks(name: LabelName | null | undefined): boolean {
  return name === 'validation' || name === 'tests';
}

/** The fields of that name. Those inside a list count only if there is none outside. */
export function fieldsNamed(fields: Field[], name: LabelName): Field[] {
  const named = fields.filter((field) => field.name === name);
  const outer = named.filter(({ block }) => listDepthOf(block) === 0);
  return outer.length > 0 ? outer : named;
}

export function listDepthOf(block: Block): number {
  return block.kind === 'text' ? block.listDepth : 0;
}

/** `**Agent:** qa | **depends-on:** Group 1` is two lines in one. */
export function splitAtLabels(block: Block): Block[] {
  if (block.kind !== 'text' || !block.raw.startsWith('**')) return [block];
  const parts = block.raw.split(
    /(?: [|·•–—]|[.,;]|<br ?\/?>) ?(?=\*\*(?:depends.on|validation|agent|provider):?\*\*)| (?=\*\*provider(?::\*\*|\*\*:))/i,
  );
  return parts.length === 1 ? [block] : parts.map((raw) => ({ ...block, raw }));
}

/**
 * Whether a label belongs to the open field instead of starting one, like "- Verify: it starts"
 * in a list of deliverables.
 */
function isPartOf(open: Field | undefined, { name, block, value }: Label): boolean {
  if (!open) return false;
  // After a field that is complete on its own line, a list is no part of it.
  if (name === 'provider' && open.value !== '' && providerNamed(value)) return false;
  if (holdsChecks(open.name) && (name === null || name === 'tests')) {
    if (block.kind === 'row') return open.block.kind !== 'row';
    if (block.kind === 'heading') return !endsField(open, block);
    if (block.kind === 'text' && isOutputLabel(block.raw)) return true;
  }
  if (block.kind !== 'text' || block.isWrapped) return false;
  const isNested = block.listDepth > listDepthOf(open.block);
  return (
    isNested && !/^\W*(?:depends[-_ ]?on|validation)\b/i.test(block.raw) && !isBoldChoice(name, block.raw)
  );
}

function isBoldChoice(name: LabelName | null, raw: string): boolean {
  return (name === 'role' || name === 'provider') && raw.startsWith('**');
}
