import { isMap, isSeq, parseDocument } from 'yaml';

const SIGNATURES: [string, RegExp][] = [
  [
    'JSON',
    /^(?:\/\/.*\n\s*)*(?:\[\s*)?\{\s*(?:\/\/.*\n\s*)*["']?[\w$ -]+["']?\s*:|^\[\s*"[^"]*"\s*(?:,|\]\s*$)|^(?:\{\s*\}|\[\s*\])\s*$/,
  ],
  ['HTML', /^<(?:!doctype html|html)\b/i],
  ['XML', /^<\?xml\b/],
  ['TOML', /^(?:(?:#.*|[\w.-]+ = .*)?\n)*\[\[?[\w.-]+\]\]?\n+[\w.-]+ = /],
  ['PDF', /^%PDF-/],
  ['RTF', /^\{\\rtf/],
];
const EXTENSIONS = /\.(json[c5l]?|ya?ml|toml|xml|html?|[ct]sv|ipynb|pdf|rtf|docx?|xlsx?|odt|org|rst|adoc)$/i;
/** A file's start tells its format, and parsing more of it would only cost time. */
const SAMPLE_LENGTH = 4000;

export function notMarkdown(format: string): string {
  return `This is ${format}, not Markdown. Write the plan as Markdown, with a heading such as "### Group 1: <title>" for each piece of work; 'genie wish new <slug>' writes an outline.`;
}

/** The format that a file's extension shows, if that is a known format other than Markdown. */
export function formatOfName(file: string): string | undefined {
  return EXTENSIONS.exec(file)?.[1]?.toUpperCase();
}

/** The format of a text that is not Markdown, which the parser would otherwise read as one paragraph. */
export function formatOfText(text: string): string | undefined {
  const sample = text.trimStart().slice(0, SAMPLE_LENGTH).replace(/\r\n?/g, '\n');
  const signed = SIGNATURES.find(([, signature]) => signature.test(sample))?.[0];
  return signed ?? (!/^(?:#{2,6} |```)/m.test(text) && isYaml(sample) ? 'YAML' : undefined);
}

/** Markdown like "Goal: x" above a list is valid YAML too, so this demands a lower-case first key and some nesting. */
function isYaml(sample: string): boolean {
  const whole = sample.length < SAMPLE_LENGTH ? sample : sample.slice(0, sample.lastIndexOf('\n'));
  if (!/^(?:(?:#.*|---)?\n)*(?:- )?[a-z_][\w-]*:\s/.test(whole)) return false;
  const { contents, errors } = parseDocument(whole);
  if (errors.length > 0) return false;
  if (isSeq(contents)) return contents.items.some((item) => isMap(item) && item.items.length > 1);
  return isMap(contents) && contents.items.some(({ value }) => isMap(value) || isSeq(value));
}
