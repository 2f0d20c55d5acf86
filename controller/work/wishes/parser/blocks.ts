import MarkdownIt, { type Token } from 'markdown-it';

/** `raw` is inline Markdown, without the marks of the heading, list or quote around it. */
export type Block = { line: number } & (
  | { kind: 'heading'; raw: string; level: number }
  | { kind: 'text'; raw: string; listDepth: number; isWrapped: boolean }
  | { kind: 'code'; code: string; language: string; fence: string | null; isClosed: boolean }
  | { kind: 'row'; cells: string[]; header: string[] }
  | { kind: 'rule' }
);
export type BlockOf<Kind extends Block['kind']> = Extract<Block, { kind: Kind }>;

export interface Document {
  lines: string[];
  blocks: Block[];
  /** The lines of comments that lack their `-->`. */
  openComments: number[];
}

/** Headings and labels are short; reading no more of them keeps a huge line cheap. */
export const MAX_INLINE_LENGTH = 2000;
// Colour codes and zero-width characters, which come along unseen from terminals and web pages.
// eslint-disable-next-line no-control-regex
const PASTED_MARKS = /\x1b\[[\d;]*m|[\u200b\uFEFF]/g;
const FRONT_MATTER = /^---[ \t]*\n(?=[\w-]+:)[^]*?\n---[ \t]*(?=\n|$)/;

const inlineParser = new MarkdownIt({ html: true });
const blockParser = new MarkdownIt({ html: true }).disable(['inline', 'reference']);
onlyCommentsAreHtml();

/**
 * Makes the parser treat only comments as HTML blocks. Otherwise a `<details>` line would hide the
 * labels and fence under it.
 */
function onlyCommentsAreHtml(): void {
  const { ruler } = new MarkdownIt().block;
  ruler.enableOnly('html_block');
  const [htmlBlock] = ruler.getRules('');
  blockParser.block.ruler.at(
    'html_block',
    (state, start, end, silent) =>
      state.src.startsWith('<!--', (state.bMarks[start] ?? 0) + (state.tShift[start] ?? 0)) &&
      htmlBlock?.(state, start, end, silent) === true,
    { alt: ['paragraph', 'blockquote'] },
  );
}

/** Flattens Markdown into its headings, lines of prose, code blocks and table rows. */
export function readDocument(markdown: string): Document {
  const text = markdown.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
  const body = text
    .replace(FRONT_MATTER, (matter) => matter.replace(/[^\n]/g, ''))
    .replace(PASTED_MARKS, '')
    .replaceAll('\u00a0', ' ');
  const lines = text.split('\n');
  const tokens = blockParser.parse(withFencesIndented(body), {});
  const blocks: Block[] = [];
  let listDepth = 0;
  let header: string[] = [];

  tokens.forEach((token, at) => {
    const line = (token.map?.[0] ?? 0) + 1;
    const inner = tokens[at + 1]?.content ?? '';
    const addProse = (prose: string): void => {
      prose.split('\n').forEach((raw, offset) => {
        const isWrapped = offset > 0;
        // CommonMark counts an unindented line right under a list item as part of the item,
        // but writers don't mean that.
        const depth = isWrapped && /^[^\s>]/.test(lines[line + offset - 1] ?? '') ? 0 : listDepth;
        blocks.push({ kind: 'text', line: line + offset, raw: raw.trim(), listDepth: depth, isWrapped });
      });
    };
    if (token.type === 'list_item_open' || token.type === 'list_item_close') listDepth += token.nesting;
    else if (token.type === 'paragraph_open') addProse(inner);
    else if (token.type === 'hr') blocks.push({ kind: 'rule', line });
    else if (token.type === 'fence' || token.type === 'code_block') blocks.push(codeOf(token, line));
    else if (token.type === 'heading_open' && isRuleUnderProse(token, inner)) {
      addProse(inner);
      blocks.push({ kind: 'rule', line: token.map?.[1] ?? line });
    } else if (token.type === 'heading_open') {
      blocks.push({ kind: 'heading', line, raw: inner, level: Number(token.tag.slice(1)) });
    } else if (token.type === 'tr_open') {
      const cells = cellsAt(tokens, at);
      if (tokens[at - 1]?.type === 'thead_open') header = cells.map(plain);
      blocks.push({ kind: 'row', line, cells, header });
    }
  });
  const open = tokens.filter(({ type, content }) => type === 'html_block' && !content.includes('-->'));
  return { lines, blocks, openComments: open.map(({ map }) => (map?.[0] ?? 0) + 1) };
}

/**
 * Indents the unindented code lines of a fence in a list. Markdown would otherwise end the fence early, and
 * take its closing line for the start of a new one.
 */
function withFencesIndented(text: string): string {
  const lines = text.split('\n');
  let open: { at: number; indent: string; fence: string } | undefined;
  lines.forEach((line, at) => {
    const [, indent = '', fence, info] = /^( *)(`{3,}(?!.*`)|~{3,})(.*)/.exec(line.slice(0, 200)) ?? [];
    if (fence === undefined) return;
    if (!open) open = { at, indent, fence };
    else if (fence.startsWith(open.fence) && info?.trim() === '') {
      const code = indent === open.indent ? lines.slice(open.at + 1, at) : [];
      // A heading in between means that the first fence was never closed, so leave the lines alone.
      if (!code.some((inner) => /^#{2,6} /.test(inner))) {
        for (const [offset, inner] of code.entries()) {
          if (!inner.startsWith(indent)) lines[open.at + 1 + offset] = indent + inner;
        }
      }
      open = undefined;
    }
  });
  return lines.join('\n');
}

/** CommonMark makes a line above `---` a heading. Here the `---` is a rule, unless the line reads like a title. */
function isRuleUnderProse({ markup }: Token, text: string): boolean {
  return (
    markup === '-' &&
    !/^(?:[^\n:.`]+|(?:wish|(?:execution |task )?group|g\d|wave|(?:phase|task|step) \d)[^\n]*)$/i.test(text)
  );
}

function codeOf({ type, content, info, markup, map }: Token, line: number): Block {
  const [start, end] = map ?? [0, 0];
  const code = content.replace(/\n$/, '');
  const codeLines = content === '' ? 0 : code.split('\n').length;
  const isFenced = type === 'fence';
  return {
    kind: 'code',
    line,
    code,
    language: /[\w-]+/.exec(info)?.[0].toLowerCase() ?? '',
    fence: isFenced ? markup : null,
    isClosed: !isFenced || end - start === codeLines + 2,
  };
}

function cellsAt(tokens: Token[], rowStart: number): string[] {
  const cells: string[] = [];
  // A cell is three tokens: open, inline, close.
  for (let at = rowStart + 2; tokens[at]?.type === 'inline'; at += 3) cells.push(tokens[at]?.content ?? '');
  return cells;
}

export interface Span {
  text: string;
  isCode: boolean;
}

/** Inline Markdown as runs of prose and of code. */
export function spansOf(raw: string): Span[] {
  const spans: Span[] = [];
  for (const { type, content } of inlineParser.parseInline(raw, {})[0]?.children ?? []) {
    const last = spans.at(-1);
    const text = type.endsWith('break') ? ' ' : type === 'text' ? content : '';
    if (type === 'code_inline') spans.push({ text: content, isCode: true });
    else if (last && !last.isCode) last.text += text;
    else if (text !== '') spans.push({ text, isCode: false });
  }
  return spans;
}

/** Inline Markdown without its marks. */
export function plain(raw: string): string {
  const start = raw.slice(0, MAX_INLINE_LENGTH);
  const spans = /[*_`[<\\&~]/.test(start) ? spansOf(start).map(({ text }) => text) : [start];
  return spans.join('').replace(/\s+/g, ' ').trim();
}

/** The source from line `first` to line `last`. */
export function sourceOf({ lines }: Document, first: number, last: number): string {
  return lines
    .slice(first - 1, last)
    .join('\n')
    .trim();
}
