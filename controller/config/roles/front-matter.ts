import { LineCounter, parseDocument } from 'yaml';
import { messageOf } from '../../../protocol/errors';
import { isFields } from '../../../protocol/fields';
import { oneLine } from '../../../protocol/text';
import { invalidSettings } from '../settings/parse';

const OPENING = /^\s*---[ \t]*\n/;
const CLOSING = /^(?:---|\.\.\.)[ \t]*$/m;

export interface Sections {
  data: Record<string, unknown>;
  body: string;
}

/** Cuts Markdown at its front matter's fences. `yaml` keeps its line numbers, and is null without front matter. */
export function cutFrontMatter(markdown: string): { yaml: string | null; isClosed: boolean; body: string } {
  const text = markdown.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
  const opening = OPENING.exec(text)?.[0];
  if (opening === undefined) return { yaml: null, isClosed: true, body: text.trim() };
  const rest = text.slice(opening.length);
  const closing = CLOSING.exec(rest);
  return {
    yaml: opening.replace(/[^\n]/g, '') + rest.slice(0, closing?.index),
    isClosed: closing !== null,
    body: closing ? rest.slice(closing.index + closing[0].length).trim() : '',
  };
}

/** Splits Markdown into its YAML front matter, which is optional, and the text after it. */
export function splitFrontMatter(markdown: string, file = 'Markdown'): Sections {
  const { yaml, isClosed, body } = cutFrontMatter(markdown);
  if (yaml === null) return { data: {}, body };
  if (!isClosed) throw invalidSettings(file, 'its front matter is never closed. Add a line "---" after it.');
  const data = parseYaml(yaml, file) ?? {};
  if (isFields(data)) return { data, body };
  throw invalidSettings(file, 'its front matter must be lines of "key: value". Correct it.');
}

/** YAML forbids the tabs that some editors indent with, and takes a web page's no-break spaces for text. */
export function spacedYaml(yaml: string): string {
  return yaml.replace(/^\t+/gm, (tabs) => '    '.repeat(tabs.length)).replaceAll('\u00a0', ' ');
}

function parseYaml(yaml: string, file: string): unknown {
  const lineCounter = new LineCounter();
  const document = parseDocument(spacedYaml(yaml), { lineCounter, prettyErrors: false, logLevel: 'error' });
  const refuse = (where: string, problem: string): never => {
    throw invalidSettings(file, `${where} is not valid YAML (${oneLine(problem, 120)}). Correct it.`);
  };
  const [error] = document.errors;
  if (error) refuse(`the front matter at line ${lineCounter.linePos(error.pos[0]).line}`, error.message);
  try {
    return document.toJS();
  } catch (cause) {
    return refuse('the front matter', messageOf(cause));
  }
}
