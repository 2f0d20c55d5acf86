import { parse } from 'yaml';

const FRONT_MATTER = /^---[ \t]*\n([\s\S]*?)^---[ \t]*$/m;

/** Splits Markdown into its YAML front matter, which is optional, and the text after it. */
export function splitFrontMatter(markdown: string): { data: unknown; body: string } {
  const text = markdown.replace(/\r\n?/g, '\n').trim();
  const match = FRONT_MATTER.exec(text);
  if (match?.index !== 0) return { data: {}, body: text };
  return { data: (parse(match[1] ?? '') as unknown) ?? {}, body: text.slice(match[0].length).trim() };
}
