// npm run bench -- [--rounds N] [case…]. Exits 1 when a target is missed.
import { readdirSync } from 'node:fs';
import { cpus, loadavg } from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { createSandbox } from '../test/rig';
import { compare, type Benchmark, type Contender, type Sample } from './measure';

const CASES = path.join(__dirname, 'cases');

function row(name: string, cells: string[], verdict = ''): string {
  return `  ${name.padEnd(32)}${cells.map((cell) => cell.padStart(9)).join('')}  ${verdict}`.trimEnd();
}

/** Prints a contender's line, and says whether it met its targets. */
function report(
  { name, target = {}, maxAddedMb, maxWallMs, maxAddedMs }: Contender,
  median: Sample,
  baseline: Sample,
): boolean {
  const ratios = {
    wall: median.wallMs / baseline.wallMs,
    cpu: (median.cpuMs ?? NaN) / (baseline.cpuMs ?? NaN),
  };
  const targets = Object.entries(target) as [keyof typeof ratios, number][];
  const fits = maxAddedMb === undefined || (median.addedMb ?? NaN) <= maxAddedMb;
  const met =
    fits &&
    median.wallMs <= (maxWallMs ?? Infinity) &&
    median.wallMs - baseline.wallMs <= (maxAddedMs ?? Infinity) &&
    targets.every(([kind, limit]) => ratios[kind] <= limit);
  const memoryTarget = maxAddedMb === undefined ? [] : [`memory ≤ ${maxAddedMb} MB`];
  const timeTarget = maxWallMs === undefined ? [] : [`wall ≤ ${maxWallMs} ms`];
  const wanted = [
    ...targets.map(([kind, limit]) => `${kind} ≤ ${limit}x`),
    ...timeTarget,
    ...(maxAddedMs === undefined ? [] : [`added ≤ ${maxAddedMs} ms`]),
    ...memoryTarget,
  ].join(', ');
  const cells = [
    median.wallMs.toFixed(0),
    `${ratios.wall.toFixed(2)}x`,
    median.cpuMs?.toFixed(0) ?? '-',
    Number.isNaN(ratios.cpu) ? '-' : `${ratios.cpu.toFixed(2)}x`,
    ...(median.addedMb === undefined ? [] : [`+${median.addedMb.toFixed(0)} MB`]),
  ];
  console.log(row(name, cells, wanted && `${met ? 'meets' : 'MISSES'} ${wanted}`));
  return met;
}

async function runCase(name: string, rounds: number): Promise<void> {
  const { benchmark } = (await import(path.join(CASES, `${name}.ts`))) as { benchmark: Benchmark };
  const ownRounds = Math.min(rounds, benchmark.maxRounds ?? rounds);
  const title = ownRounds < rounds ? `${benchmark.title} (${ownRounds} rounds)` : benchmark.title;
  console.log(`\n${title}\n${row('', ['wall ms', 'ratio', 'CPU ms', 'ratio'])}`);
  const box = await createSandbox();
  const cleanUps = [() => box.dispose()];
  try {
    const contenders = await benchmark.prepare(box, (cleanUp) => cleanUps.unshift(cleanUp));
    const medians = await compare(contenders, ownRounds);
    for (const [index, contender] of contenders.entries()) {
      if (!report(contender, medians[index]!, medians[0]!)) process.exitCode = 1;
    }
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
