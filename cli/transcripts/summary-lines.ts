import path from 'node:path';
import { referenceTo } from '../../protocol/hosts';
import { oneLine, plural } from '../../protocol/text';
import type { Action, Summary } from '../../protocol/transcripts';
import { atLeast, formatCost, formatCount, totalTokens } from '../../protocol/usage';
import type { Color, Line } from '../output';

const MAX_FILES = 30;
const MAX_REPLY_LINES = 20;
const MAX_REPLY_LENGTH = 2000;
const WIDTH = 100;

const OUTCOMES: Record<Action['outcome'], { word: string; color: Color }> = {
  ok: { word: 'ok', color: 'green' },
  failed: { word: 'failed', color: 'red' },
  background: { word: 'started', color: 'dim' },
  unfinished: { word: 'no result', color: 'yellow' },
};
const ENDINGS: Record<Summary['ending'], string> = {
  empty: 'no turn yet',
  replied: 'ended with a reply',
  error: 'ended with an error',
  'mid-turn': 'ended in the middle of a turn',
};

export function summaryLines(summary: Summary): Line[] {
  const { agent, logs, firstPrompt, subagentLogs, error } = summary;
  const folder = `${agent?.cwd ?? process.cwd()}${path.sep}`;
  const shorten = (text: string): string => (folder === '//' ? text : text.replaceAll(` ${folder}`, ' '));
  const name = agent ? referenceTo(agent) : path.basename(logs[0] ?? '');
  const tools = Object.entries(summary.tools).map(([tool, calls]) => `${tool} ${formatCount(calls)}`);
  const failures = summary.failedCalls > 0 ? ` (${formatCount(summary.failedCalls)} failed)` : '';
  return [
    { text: `Session Summary for ${name} (compressed):`, color: 'bold' },
    ...(firstPrompt === null ? [] : [`  First prompt: ${oneLine(firstPrompt, WIDTH)}`]),
    `  Duration: ${formatDuration(summary.durationMs)} (${plural(summary.exchanges, 'exchange')})`,
    ...fileLines(summary.filesModified).map(shorten),
    ...actionLines(summary, shorten),
    ...(tools.length > 0 ? [`  Tool calls: ${oneLine(tools.join(', '), WIDTH)}${failures}`] : []),
    ...(subagentLogs.length > 0 ? [`  Subagents: ${subagentLogs.length}`] : []),
    `  Status: ${statusOf(summary)}`,
    ...(error === null ? [] : [`  Error: ${oneLine(error, WIDTH * 2)}`]),
    `  Tokens: ${tokensOf(summary)}`,
    `  Cost: ${costOf(summary)}`,
    ...replyLines(summary),
  ];
}

function fileLines(files: string[]): string[] {
  const more = files.length > MAX_FILES ? [`    … and ${formatCount(files.length - MAX_FILES)} more`] : [];
  const shown = files.slice(0, MAX_FILES).map((file) => `    ${file.replaceAll('\n', '\\n')}`);
  return [`  Files modified: ${files.length === 0 ? 'none' : formatCount(files.length)}`, ...shown, ...more];
}

function actionLines({ actions, earlierActions }: Summary, shorten: (text: string) => string): Line[] {
  if (actions.length === 0) return ['  Key actions: none'];
  const words = actions.map(({ outcome, exitCode }) =>
    outcome === 'failed' && exitCode !== null ? `exit ${exitCode}` : OUTCOMES[outcome].word,
  );
  const width = Math.max(...words.map((word) => word.length));
  return [
    '  Key actions:',
    ...(earlierActions > 0 ? [`    … ${formatCount(earlierActions)} earlier`] : []),
    ...actions.map(({ text, outcome, times }, index): Line => [
      '    ',
      { text: (words[index] ?? '').padEnd(width), color: OUTCOMES[outcome].color },
      `  ${oneLine(shorten(text), WIDTH)}${times > 1 ? ` (${formatCount(times)} times)` : ''}`,
    ]),
  ];
}

function statusOf({ agent, ending }: Summary): string {
  if (!agent?.activity) return agent ? `${agent.status}, ${ENDINGS[ending]}` : ENDINGS[ending];
  return agent.reason ? `${agent.activity} (${agent.reason})` : agent.activity;
}

function tokensOf(summary: Summary): string {
  const parts = [
    `${formatCount(summary.inputTokens)} input`,
    `${formatCount(summary.outputTokens)} output`,
    `${formatCount(summary.cacheReadTokens)} cache read`,
    `${formatCount(summary.cacheWriteTokens)} cache write`,
  ];
  return `${atLeast(summary.usageIsLowerBound, formatCount(totalTokens(summary)))} (${parts.join(', ')})`;
}

function costOf({ costUsd, costIsEstimate, usageIsLowerBound, models }: Summary): string {
  const named = models.length > 0 ? ` (${oneLine(models.join(', '), WIDTH)})` : '';
  const basis = costIsEstimate ? ", estimated from a comparable model's price" : '';
  return `${formatCost(costUsd, costIsEstimate, usageIsLowerBound)}${basis}${named}`;
}

function replyLines({ finalReply, ending }: Summary): string[] {
  if (finalReply === null) return [];
  const reply = finalReply.trim();
  const shown = reply.slice(0, MAX_REPLY_LENGTH).split('\n', MAX_REPLY_LINES);
  if (shown.join('\n').length < reply.length) shown.push('… (--last 1 --type assistant --full shows it all)');
  return [
    ending === 'replied' ? '  Final reply:' : '  Latest reply:',
    ...shown.map((line) => `    ${line}`.trimEnd()),
  ];
}

function formatDuration(milliseconds: number): string {
  const seconds = Math.round(milliseconds / 1000);
  const minutes = Math.floor(seconds / 60);
  if (minutes === 0) return `${seconds}s`;
  return minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}
