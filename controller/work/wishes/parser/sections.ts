import { plain, type Block, type Document } from './blocks';

/** A heading with everything up to the next one of its level or above. */
export interface Section {
  title: string;
  level: number;
  line: number;
  endLine: number;
  /** Indexes into the document's blocks: of the heading, and after the last. */
  start: number;
  end: number;
  parent: Section | undefined;
}

/** The level of a bold line that acts as a heading, which is below every real heading. */
export const BOLD_LINE_LEVEL = 7;
const BOLD_TITLE = /^\*\*(?:(?:task )?group |g\d|wave )[^*]+\*\*:?$/i;

export function sectionsOf({ blocks, lines }: Document): Section[] {
  const sections: Section[] = [];
  let open: Section | undefined;
  blocks.forEach((block, start) => {
    if (block.kind !== 'heading' && !(block.kind === 'text' && BOLD_TITLE.test(block.raw))) return;
    const level = block.kind === 'heading' ? block.level : BOLD_LINE_LEVEL;
    for (; open && open.level >= level; open = open.parent) {
      open.end = start;
      open.endLine = block.line - 1;
    }
    const title = plain(block.raw);
    open = { title, level, line: block.line, endLine: lines.length, start, end: blocks.length, parent: open };
    sections.push(open);
  });
  return sections;
}

/** The title without a leading emoji or section number. */
export function topicOf({ title }: Section): string {
  return title.replace(/^\P{L}+/u, '');
}

/** The sections around it, innermost first. */
export function ancestorsOf({ parent }: Section): Section[] {
  return parent ? [parent, ...ancestorsOf(parent)] : [];
}

export function bodyOf({ blocks }: Document, { start, end }: Pick<Section, 'start' | 'end'>): Block[] {
  return blocks.slice(start + 1, end);
}
