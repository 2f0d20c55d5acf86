import { appendFileSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { CLI, type Provider, type Sandbox } from '../test/rig';
import { recordLog, SAMPLE_PROMPT, scriptSampleTurn } from '../test/rig/logs';
import { timeCommand, type Contender } from './measure';

/** Longer lines are the system prompt and its like. They are cheap for their size, and would flatter a ratio. */
const MAX_LINE_LENGTH = 5000;

const PARSE_LINES = `
let rest = '';
require('fs').createReadStream(process.argv[1], { encoding: 'utf8', highWaterMark: 1 << 18 }).on('data', (text) => {
  const lines = (rest + text).split('\\n');
  rest = lines.pop();
  for (const line of lines) JSON.parse(line);
});`;

/** Appends the turns of `sample` to `file` again and again, each time with ids of their own. */
export function growLog(file: string, sample: string, megabytes: number): string {
  const lines = readFileSync(sample, 'utf8').split('\n');
  const turn = lines.filter((line) => line.length <= MAX_LINE_LENGTH).join('\n');
  for (let copy = 0; copy * Buffer.byteLength(turn) < megabytes * 1e6; copy++) {
    appendFileSync(file, turn.replace(/"(msg|resp|toolu|call)_/g, `"$1_${copy}_`));
  }
  return file;
}

export async function bigLog(box: Sandbox, provider: Provider, megabytes: number): Promise<string> {
  scriptSampleTurn(box);
  const sample = await recordLog(box, provider, SAMPLE_PROMPT);
  return growLog(path.join(box.root, `${provider}-${megabytes}.jsonl`), sample, megabytes);
}

export function bareParse(box: Sandbox, log: string): Contender {
  return {
    name: 'JSON.parse of each line',
    sample: () => timeCommand(box, [process.execPath, '-e', PARSE_LINES, log]),
  };
}

export function timeGenie(box: Sandbox, ...args: string[]): Contender['sample'] {
  return () => timeCommand(box, [CLI, ...args]);
}
