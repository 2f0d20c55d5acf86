import { appendFileSync } from 'node:fs';
import { converse, spawnIdle, type Sandbox } from '../test/rig';

const VOCABULARY = 20_000;
const WORDS_PER_ENTRY = 36;

/** Made-up words, as unevenly frequent as real ones: the first is in most entries, the last in a handful. */
export function word(rank: number): string {
  return `w${rank.toString(26).replace(/\d/g, (digit) => 'qrstuvwxyz'[Number(digit)]!)}k`;
}

/** Leaves a stopped Claude Code agent whose log has this many more replies, which the controller has yet to read. */
export async function talkativeAgent(box: Sandbox, entries: number): Promise<void> {
  await spawnIdle(box, 'talker', 'claude');
  await converse(box, 'talker', 'hello');
  const { transcript } = await box.json(['stop', 'talker']);
  await box.json(['controller', 'stop']);

  let seed = 1;
  const anyWord = () =>
    word(Math.floor(VOCABULARY ** ((seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647)));
  for (let at = 0; at < entries; at++) {
    const message = {
      id: `msg_${at}`,
      model: 'claude-sonnet-4-5',
      content: [{ type: 'text', text: Array.from({ length: WORDS_PER_ENTRY }, anyWord).join(' ') }],
      usage: { input_tokens: 1 },
    };
    const line = { type: 'assistant', timestamp: new Date(1.7e12 + at * 1000).toISOString(), message };
    appendFileSync(transcript, `${JSON.stringify(line)}\n`);
  }
  await box.json(['controller', 'start']);
}

export async function isIndexing(box: Sandbox): Promise<boolean> {
  return (await box.genie(['search', word(VOCABULARY)])).stderr.includes('still being read');
}
