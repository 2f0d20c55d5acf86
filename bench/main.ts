// npm run bench -- [--rounds N] [case…]. Exits 1 when a target is missed.
import { readdirSync } from 'node:fs';
import { cpus, loadavg } from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { createSandbox } from '../test/rig';
import { compare, type Benchmark, type Stage } from './measure';
import { printHeading, report } from './report';

const CASES = path.join(__dirname, 'cases');

async function runStage(stage: Stage, rounds: number): Promise<void> {
  const ownRounds = Math.min(rounds, stage.maxRounds ?? rounds);
  printHeading(
    ownRounds < rounds
      ? `${stage.title} (${ownRounds} ${ownRounds === 1 ? 'round' : 'rounds'})`
      : stage.title,
  );
  if (!report(stage.contenders, await compare(stage, ownRounds))) process.exitCode = 1;
}

async function runCase(name: string, rounds: number): Promise<void> {
  const { benchmark } = (await import(path.join(CASES, `${name}.ts`))) as { benchmark: Benchmark };
  const box = await createSandbox();
  const cleanUps = [() => box.dispose()];
  try {
    const prepared = await benchmark.prepare(box, (cleanUp) => cleanUps.unshift(cleanUp));
    const stages = Array.isArray(prepared) ? [{ ...benchmark, contenders: prepared }] : prepared;
    for await (const stage of stages) await runStage(stage, rounds);
  } finally {
    for (const cleanUp of cleanUps) await cleanUp();
  }
}

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { rounds: { type: 'string', default: '41' } },
  });
  const known = readdirSync(CASES).map((file) => path.basename(file, '.ts'));
  const unknown = positionals.find((name) => !known.includes(name));
  if (unknown) throw new Error(`There is no benchmark "${unknown}". Choose from: ${known.join(', ')}.`);
  if (!/^[1-9]\d*$/.test(values.rounds)) throw new Error('--rounds takes a whole number above 0.');

  const machine = `${cpus().length} × ${cpus()[0]?.model}, load ${loadavg()[0]?.toFixed(1)}`;
  console.log(`Medians of ${values.rounds} interleaved rounds. Node ${process.versions.node}, ${machine}.`);
  for (const name of positionals.length > 0 ? positionals : known) await runCase(name, Number(values.rounds));
}

main().catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});
