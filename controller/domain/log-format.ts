import { isFields, type Fields } from '../../protocol/fields';
import type { Entry, TokenCounts } from '../../protocol/transcripts';

/** Who makes a model, as the catalog of prices calls them. */
export type Maker = 'anthropic' | 'openai';

export interface BilledTokens extends TokenCounts {
  /** The part of `cacheWriteTokens` that is kept for an hour, which costs more. */
  hourCacheWriteTokens?: number;
}

/** The provider's own running total for one model, and the tokens that it covers. */
export interface CostReport extends TokenCounts {
  /** The same across resumes and forks. Of the reports with one id, the highest counts. */
  reportId: string;
  model: string;
  costUsd: number;
}

export function highestReports(reports: CostReport[]): CostReport[] {
  const rising = reports.toSorted((one, other) => one.costUsd - other.costUsd);
  return [...new Map(rising.map((report) => [report.reportId, report])).values()];
}

export interface UsageRecord extends BilledTokens {
  /** The same across re-reads, resumes and forks. A later record with this id replaces the earlier. */
  responseId: string;
  model: string;
  timestamp: string;
}

export interface LineContent {
  entries: Entry[];
  usage?: UsageRecord | undefined;
  costs?: CostReport[];
}

/** How one provider keeps its logs. */
export interface LogFormat {
  /** Whose prices stand in for a model whose name tells nothing. */
  maker?: Maker;
  /** Whether this line can only come from such a log. */
  recognises(line: Fields): boolean;
  /** Needs no earlier line, so a log can be read from any point, and backwards. Null for bookkeeping. */
  parseLine(line: Fields): LineContent | null;
  /** A prompt that this line has put into the conversation, where its entry comes only with a later line. */
  earlyPrompt?(line: Fields): string;
  /** Whether the provider can resume from a log that holds this line. */
  makesResumable(line: Fields): boolean;
  /** The logs of the subagents that this conversation started, at any depth. */
  subagentLogs(file: string): string[];
  /** Where a log that is no longer at `file` went. */
  relocate(file: string): string | null;
}

// Every line of a log passes through these. They forgive any shape, and cost far less than a schema.

export function asFields(value: unknown): Fields {
  return isFields(value) ? value : {};
}

export function asList(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function asText(value: unknown): string {
  return typeof value === 'string' ? value : '';
}

export function asCount(value: unknown): number {
  const count = typeof value === 'string' ? Number(value) : value;
  return typeof count === 'number' && Number.isSafeInteger(count) && count > 0 ? count : 0;
}

export function asTime(value: unknown): string {
  const text = asText(value);
  const time = Date.parse(text);
  if (Number.isNaN(time)) return '';
  // Times are compared as text, so all must have the form that both providers write.
  return text.length === 24 && text[10] === 'T' && text[23] === 'Z' ? text : new Date(time).toISOString();
}

/** The text of a message: a string, or a list of blocks. */
export function textOfBlocks(content: unknown): string {
  if (typeof content === 'string') return content;
  return asList(content)
    .map(asFields)
    .map((block) => asText(block.text) || (/image/i.test(asText(block.type)) ? '[image]' : ''))
    .filter((text) => text !== '')
    .join('\n');
}

const MAIN_ARGUMENTS = ['command', 'file_path', 'notebook_path', 'pattern', 'url', 'query', 'plan', 'prompt'];

/** A tool call in words: `Bash: npm test`. */
export function describeCall(name: string, input: unknown): string {
  const fields = asFields(input);
  const main = MAIN_ARGUMENTS.find((key) => asText(fields[key]) !== '');
  if (main) return `${name}: ${asText(fields[main])}`;
  return Object.keys(fields).length > 0 ? `${name}: ${JSON.stringify(fields)}` : name;
}
