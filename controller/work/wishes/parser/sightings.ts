import { plain, type Block, type BlockOf } from './blocks';
import { isCheck, isCommand, mayBeCommand, serves, setsUp, stepsOf, withoutPrompts } from './commands';
import { mustFail, readLine, type Fate, type Standing, type Reading } from './inline-checks';
import {
  fieldsOf,
  holdsChecks,
  isOutputLabel,
  labelOf,
  listDepthOf,
  nameOf,
  splitAtLabels,
  type Field,
} from './labels';

/** A check, or something that looks like one. */
export interface Sighting extends Reading {
  line: number;
  place: Standing;
  block: Block;
}

interface Part {
  block: Block;
  place: Standing;
  /** The block is under another label right after a validation, and so may still be part of that validation. */
  isNear: boolean;
  /** It stands under a label such as "Acceptance criteria". */
  isCriterion?: boolean;
}

interface Context {
  /** The line above a code block. */
  leadIn: string;
  /** An "Expected:" line follows. */
  isExpected: boolean;
  isPastCheck: boolean;
}

const SHELL_LANGUAGES = /^(?:bash|sh|shell|zsh|console|shell-?session|shellscript|terminal)$/;
const DATA_LANGUAGES =
  /^(?:markdown|md|jsonc?|ya?ml|toml|diff|output|log|te?xt|plain(?:text)?|xml|html|csv|mermaid)$/;
const ASIDE_LABEL =
  /\b(?:roll ?back|commit|files?|notes?|usage|example|risks?|deploy\w*|steps?|status|why)\b/i;
const ASKS_TO_CHECK = /\b(?:run|verif\w+|validat\w+|confirm|check|make sure|ensure|pass(?:es)?|green)\b/i;
const ANNOUNCES_CHECK = /^# ?(?:verify|verification|validate|validation|check|test)(?: it| this)?:? *\n/i;
const SHOWS =
  /\b(?:example|usage|add|create|write|append|replace|document|readme|contents?|e\.g)\b|^\S+\.\w+\b/i;
const COMMAND_COLUMN = /\b(?:commands?|run|script|how)\b/i;
const RESULT_COLUMN = /\b(?:expect\w*|results?|outputs?|outcome)\b/i;

/** Everything in these blocks that is a check or looks like one, in their order. */
export function sightingsIn(blocks: Block[]): Sighting[] {
  const parts = partsOf(blocks.flatMap(splitAtLabels));
  let isPastCheck = false;
  return parts.flatMap((part, at) => {
    const { block } = part;
    const expectation = expectationIn(parts[at + 1]?.block);
    const line = block.line + (block.kind === 'code' && block.fence ? 1 : 0);
    const leadIn = block.kind === 'code' ? plain(rawOf(parts[at - 1]?.block)) : '';
    const readings = read(part, { leadIn, isExpected: expectation !== undefined, isPastCheck });
    isPastCheck ||= part.place === 'labelled' && readings.some(({ fate }) => fate === 'run');
    return readings.flatMap(({ code, fate }): Sighting[] => {
      const isContrary = fate.startsWith('run') && mustFail(code, expectation ?? '');
      // Running a new test to see it fail is a step of the work, not a check.
      if (isContrary && part.place === 'elsewhere' && /\bfail/i.test(expectation ?? '')) return [];
      return [{ line, code, block, place: part.place, fate: isContrary ? 'must-fail' : fate }];
    });
  });
}

function partsOf(blocks: Block[]): Part[] {
  const fields = fieldsOf(blocks);
  const isOuter = ({ name, block }: Field): boolean => name === 'validation' && listDepthOf(block) === 0;
  const hasOuter = fields.some(isOuter);
  const placed = new Map<Block, Part>();
  let isNear = false;
  for (const field of fields) {
    const { name, block, value, body } = field;
    if (!holdsChecks(name)) {
      isNear &&= name === null && !ASIDE_LABEL.test(rawOf(block).split(':')[0] ?? '');
      const isCriterion = /^\W*(?:acceptance|success)\b/i.test(rawOf(block));
      for (const each of isNear ? [block, ...body] : isCriterion ? body.filter((one) => !labelOf(one)) : [])
        placed.set(each, { block: each, place: 'elsewhere', isNear, isCriterion });
      continue;
    }
    isNear = true;
    const place = name === 'validation' && (isOuter(field) || !hasOuter) ? 'labelled' : 'likely';
    const listDepth = listDepthOf(block);
    const own: Block = { kind: 'text', line: block.line, raw: value, listDepth, isWrapped: false };
    placed.set(block, { block: own, place, isNear: false });
    // If the label is a list item, its body ends at the next item of that list.
    const end = body.findIndex(
      (next) =>
        listDepth > 0 &&
        next.kind === 'text' &&
        next.listDepth > 0 &&
        next.listDepth <= listDepth &&
        !next.isWrapped,
    );
    for (const each of end < 0 ? body : body.slice(0, end))
      placed.set(each, { block: each, place, isNear: false });
  }
  return unwrapped(
    blocks.map((block) => {
      const name = placed.has(block) ? undefined : labelOf(block)?.name;
      const place = holdsChecks(name) ? 'likely' : 'elsewhere';
      return placed.get(block) ?? { block, place, isNear: false };
    }),
  );
}

/** Joins the wrapped lines of each paragraph, except those that start with a command or a label of their own. */
function unwrapped(parts: Part[]): Part[] {
  const joined: Part[] = [];
  let lastLine = '';
  for (const part of parts) {
    const { block, place } = part;
    const last = joined.at(-1);
    const raw = rawOf(block);
    const isOwn =
      lastLine === '' ||
      (raw.startsWith('`') && /[`:.]$/.test(lastLine.slice(-1))) ||
      /^\W{0,3}\p{L}[\p{L} ]{0,30}:/u.test(raw) ||
      isOutputLabel(lastLine);
    if (
      block.kind === 'text' &&
      block.isWrapped &&
      last?.block.kind === 'text' &&
      last.place === place &&
      !isOwn
    ) {
      last.block = { ...last.block, raw: `${last.block.raw} ${raw}` };
    } else joined.push({ ...part });
    lastLine = raw;
  }
  return joined;
}

function rawOf(block: Block | undefined): string {
  return block && 'raw' in block ? block.raw : '';
}

function expectationIn(block: Block | undefined): string | undefined {
  return /^expect(?:ed|s)?(?: \w+)?(?::|$)(.*)/i.exec(plain(rawOf(block)))?.[1];
}

function read(part: Part, context: Context): Reading[] {
  const { block, place, isNear } = part;
  if (block.kind === 'rule') return [];
  if (block.kind === 'row') return readRow(block, place);
  if (block.kind === 'code') {
    const code = withoutPrompts(block.code);
    const fate = fateOfCode(block, part, context);
    return fate && stepsOf(code).length > 0 ? [{ code, fate }] : [];
  }
  if (isOutputLabel(block.raw)) return [];
  if (place !== 'elsewhere') return readLine(block.raw, place);
  if (context.isExpected && /^\W*(?:run|command)\b/i.test(block.raw)) {
    return readLine(block.raw, 'labelled').filter(
      ({ code, fate }) => fate !== 'no-command' && fate !== 'serves' && !setsUp(code),
    );
  }
  if (!isNear) return readLine(block.raw, place, part.isCriterion);
  return readLine(block.raw, 'likely').flatMap(({ code, fate }): Reading[] =>
    fate.startsWith('run') ? [{ code, fate: isCheck(code) ? fate : 'unlabelled' }] : [],
  );
}

function fateOfCode(
  { code, language }: BlockOf<'code'>,
  { place, isNear }: Part,
  { leadIn, isExpected, isPastCheck }: Context,
): Fate | undefined {
  const isOutput = isOutputLabel(leadIn) && /(?::|^[\w ]+)$/.test(leadIn) && !/:./.test(leadIn);
  const isMarked = SHELL_LANGUAGES.test(language);
  if (isOutput) return place === 'labelled' && isMarked && isCheck(code) ? 'in-prose' : undefined;
  const isShell = isMarked || (language === '' && isCommand(code));
  if (place === 'labelled') {
    if (isShell) return 'run';
    // A block without a language is run, unless it follows a check and so may be that check's output.
    if (language === '') return !isPastCheck ? 'run' : mayBeCommand(code) ? 'not-shell' : 'no-command';
    return DATA_LANGUAGES.test(language) && !isCommand(code) ? undefined : 'not-shell';
  }
  if (code.startsWith('#!')) return undefined;
  if (place === 'likely')
    return isShell ? (serves(code) ? 'serves' : 'run') : isCommand(code) ? 'not-shell' : undefined;
  if (!isShell) return undefined;
  if (isExpected && !setsUp(code) && !serves(code)) return 'run';
  const isAnnounced = ANNOUNCES_CHECK.test(code) && !SHOWS.test(leadIn);
  if (!isCheck(code)) return (isNear || isAnnounced) && !setsUp(code) ? 'unlabelled' : undefined;
  if (SHOWS.test(leadIn) || mustFail(code, leadIn)) return undefined;
  return (isNear || isAnnounced || ASKS_TO_CHECK.test(leadIn)) && !setsUp(code) && !serves(code)
    ? 'run'
    : 'unlabelled';
}

function readRow({ cells, header }: BlockOf<'row'>, place: Standing): Reading[] {
  const isChecking = (title: string): boolean => holdsChecks(nameOf(title));
  if (cells.every((cell, at) => plain(cell) === header[at] && !cell.includes('`'))) return [];
  if (place === 'elsewhere' && !header.some((title) => isChecking(title) || /^expect/i.test(title))) {
    const command = plain(cells[header.findIndex((title, at) => at > 0 && /^commands?$/i.test(title))] ?? '');
    return isCheck(command) ? [{ code: command, fate: 'unlabelled' }] : [];
  }
  const expectation = plain(cells[header.findIndex((title) => RESULT_COLUMN.test(title))] ?? '');
  return cells.flatMap((cell, at) => {
    const title = header[at] ?? '';
    const holdsCommands = COMMAND_COLUMN.test(title);
    if (RESULT_COLUMN.test(title) || (place === 'elsewhere' && !holdsCommands && !isChecking(title)))
      return [];
    const isBare = holdsCommands && !cell.includes('`') && /^commands?$/i.test(title) && isCommand(cell);
    const readings: Reading[] = isBare
      ? [{ code: cell, fate: 'run' }]
      : cell
          .split(/<br ?\/?>/)
          .flatMap((line) => readLine(line, holdsCommands && place === 'labelled' ? place : 'likely'));
    return readings.map(({ code, fate }) => ({
      code,
      fate: mustFail(code, expectation) ? 'must-fail' : fate,
    }));
  });
}
