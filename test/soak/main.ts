// npm run soak -- [--seed S] [--messages N] [--kills N] [--minutes N] [--only fault,…] [--no-mount]. Exits 1 after a breach.
import { rmSync } from 'node:fs';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { PROJECT_ROOT } from '../rig';
import type { Fault } from './faults';
import { soak } from './soak';

/** What comes with every ten kills. */
const ROUND: Fault[] = [
  ...(['controller', 'agent', 'tmux', 'pause', 'full disk'] as const),
  ...(['controller', 'agent', 'controller', 'agent', 'pause', 'controller', 'agent', 'everything'] as const),
];

async function main(): Promise<void> {
  const { values } = parseArgs({
    options: {
      seed: { type: 'string', default: '1' },
      messages: { type: 'string', default: '2000' },
      kills: { type: 'string', default: '100' },
      minutes: { type: 'string', default: '60' },
      only: { type: 'string' },
      'no-mount': { type: 'boolean' },
    },
  });
  const [messages, kills, minutes] = (['messages', 'kills', 'minutes'] as const).map((name) => {
    if (!/^\d+$/.test(values[name])) throw new Error(`--${name} takes a whole number.`);
    return Number(values[name]);
  });
  const round = (values.only?.split(',') ?? ROUND) as Fault[];
  const unknown = round.find((fault) => !ROUND.includes(fault));
  if (unknown !== undefined) throw new Error(`--only takes any of: ${[...new Set(ROUND)].join(', ')}.`);
  const length = Math.ceil((kills * ROUND.length) / 10);
  const evidence = path.join(PROJECT_ROOT, '.cache/soak', encodeURIComponent(`seed-${values.seed}`));
  rmSync(evidence, { recursive: true, force: true });

  const started = Date.now();
  const record = await soak({
    seed: values.seed,
    messages,
    faults: Array.from({ length }, (_, index) => round[index % round.length]),
    crew: ['claude', 'codex', 'opencode', 'claude', 'codex'],
    jobShare: 6,
    wishes: Infinity,
    longestFaultMs: 9000,
    mayMount: !values['no-mount'],
    limitMs: minutes * 60_000,
    evidence,
    print: console.log,
  });
  console.log(`\nSeed ${values.seed}, ${((Date.now() - started) / 60_000).toFixed(1)} minutes`);
  for (const [what, count] of [...record.counts].sort()) console.log(`${String(count).padStart(7)} ${what}`);
  for (const breach of record.breaches) console.log(`BREACH ${breach.split('\n')[0]}`);
  console.log(`${record.breaches.length} breaches. The journal and logs are in ${evidence}`);
  process.exit(record.breaches.length === 0 ? 0 : 1);
}

main().catch((error) => {
  console.error(error.message);
  process.exit(2);
});
