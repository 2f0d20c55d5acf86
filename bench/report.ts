import type { Contender, Sample } from './measure';

/** A target in words, and whether it was met. */
type Verdict = [wanted: string, met: boolean];

function row(name: string, cells: string[], verdict = ''): string {
  return `  ${name.padEnd(32)}${cells.map((cell) => cell.padStart(9)).join('')}  ${verdict}`.trimEnd();
}

export function printHeading(title: string): void {
  console.log(`\n${title}\n${row('', ['wall ms', 'ratio', 'CPU ms', 'ratio'])}`);
}

function atMost(what: string, value: number | undefined, limit: number | undefined, unit: string): Verdict[] {
  return limit === undefined ? [] : [[`${what} ≤ ${limit}${unit}`, (value ?? NaN) <= limit]];
}

/** Prints a line for each contender, and says whether all met their targets. */
export function report(contenders: Contender[], medians: Sample[]): boolean {
  const baseline = medians[0]!;
  const wallOf = (contender: Contender): number => medians[contenders.indexOf(contender)]!.wallMs;
  const results = contenders.map((contender, index) => {
    const { wallMs, cpuMs, addedMb, residentMb, limitPercent } = medians[index]!;
    const { name, target = {}, aheadOf, within, maxCorePercent } = contender;
    const [wall, cpu] = [wallMs / baseline.wallMs, (cpuMs ?? NaN) / (baseline.cpuMs ?? NaN)];
    const corePercent = (100 * (cpuMs ?? NaN)) / wallMs;
    const verdicts = [
      ...atMost('wall', wall, target.wall, 'x'),
      ...atMost('cpu', cpu, target.cpu, 'x'),
      ...atMost('wall', wallMs, contender.maxWallMs, ' ms'),
      ...atMost('added', wallMs - baseline.wallMs, contender.maxAddedMs, ' ms'),
      ...atMost('cpu', corePercent, maxCorePercent, '%'),
      ...atMost('memory', addedMb, contender.maxAddedMb, ' MB'),
      ...atMost('memory', residentMb, contender.maxResidentMb, ' MB'),
      ...atMost("GitHub's limit", limitPercent, contender.maxLimitPercent, '%'),
    ];
    if (aheadOf) verdicts.push([`ahead of ${aheadOf.name}`, wallMs < wallOf(aheadOf)]);
    if (within) {
      const behind = (wallMs - wallOf(within.of)) / baseline.wallMs;
      verdicts.push(
        ...atMost(`${behind.toFixed(2)}x behind ${within.of.name}`, behind, within.baselines, 'x'),
      );
    }
    const cells = [
      wallMs.toFixed(0),
      `${wall.toFixed(2)}x`,
      cpuMs?.toFixed(0) ?? '-',
      maxCorePercent === undefined
        ? Number.isNaN(cpu)
          ? '-'
          : `${cpu.toFixed(2)}x`
        : `${corePercent.toFixed(2)}%`,
      ...(addedMb === undefined ? [] : [`+${addedMb.toFixed(0)} MB`]),
      ...(residentMb === undefined ? [] : [`${residentMb.toFixed(0)} MB`]),
      ...(limitPercent === undefined ? [] : [`${limitPercent.toFixed(1)}%`]),
    ];
    console.log(
      row(name, cells, verdicts.map(([wanted, met]) => `${met ? 'meets' : 'MISSES'} ${wanted}`).join(', ')),
    );
    return verdicts.every(([, met]) => met);
  });
  return results.every(Boolean);
}
