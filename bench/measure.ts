import type { Sandbox } from '../test/rig';

export interface Sample {
  wallMs: number;
  /** Of the command and its children; the controller's share is not in it. */
  cpuMs?: number;
  /** How far the controller's resident memory rose. */
  addedMb?: number;
  /** All of the controller's resident memory. */
  residentMb?: number;
  /** How much of GitHub's hourly limit it would use. */
  limitPercent?: number;
}

export interface Contender {
  name: string;
  sample(): Promise<Sample>;
  /** The highest acceptable ratio to the baseline. */
  target?: { wall?: number; cpu?: number };
  maxAddedMb?: number;
  maxWallMs?: number;
  /** The most that it may take beyond the baseline. */
  maxAddedMs?: number;
  maxResidentMb?: number;
  maxLimitPercent?: number;
  /** The highest acceptable CPU time, in percent of the wall time. */
  maxCorePercent?: number;
  /** Another contender of the same stage, whose wall time this one must beat. */
  aheadOf?: Contender;
  /** Another contender of the same stage, and by how many times the baseline this one may be slower. */
  within?: { baselines: number; of: Contender };
}

/** Contenders that take turns. The first is the baseline. */
export interface Stage {
  title: string;
  contenders: Contender[];
  /** For rounds that take seconds each. */
  maxRounds?: number;
  warmUpRounds?: number;
}

/** What a file in bench/cases/ exports. It gets a fresh sandbox, and its first contender is the baseline. */
export interface Benchmark {
  title: string;
  /** For a case whose rounds take seconds each. */
  maxRounds?: number;
  /**
   * A case that measures several things on one costly set-up yields a stage for each.
   * What is given to `atEnd` is run after the last round, latest first.
   */
  prepare(
    box: Sandbox,
    atEnd: (cleanUp: () => Promise<void>) => void,
  ): Promise<Contender[]> | AsyncIterable<Stage>;
}

const WARM_UP_ROUNDS = 3;

/** Times a command with bash's `time`, which sees the CPU use of children, as Node cannot. */
export async function timeCommand(box: Sandbox, command: string[], input?: string): Promise<Sample> {
  const script = 'TIMEFORMAT="%3R %3U %3S"; time "$@"';
  const { code, stderr } = await box.run('bash', ['--norc', '-c', script, 'bash', ...command], { input });
  if (code !== 0) throw new Error(`${command.join(' ')} exited with ${code}: ${stderr}`);
  const [wall, user, system] = stderr.trim().split(/\s+/).slice(-3).map(Number) as [number, number, number];
  return { wallMs: wall * 1000, cpuMs: (user + system) * 1000 };
}

/** The least that any Node program costs. The sandbox has no NODE_EXTRA_CA_CERTS, which would double it. */
export function bareNode(box: Sandbox): Contender {
  return { name: 'node -e 0', sample: () => timeCommand(box, [process.execPath, '-e', '0']) };
}

/** Each contender's median. They take turns, so that a change in the machine's load hits them all alike. */
export async function compare(
  { contenders, warmUpRounds = WARM_UP_ROUNDS }: Stage,
  rounds: number,
): Promise<Sample[]> {
  const samples = contenders.map((): Sample[] => []);
  for (let round = -warmUpRounds; round < rounds; round++) {
    for (const [index, contender] of contenders.entries()) {
      const sample = await contender.sample();
      if (round >= 0) samples[index]?.push(sample);
    }
  }
  return samples.map((taken) => ({
    wallMs: median(taken.map(({ wallMs }) => wallMs)) ?? NaN,
    cpuMs: median(taken.flatMap(({ cpuMs }) => cpuMs ?? [])),
    addedMb: median(taken.flatMap(({ addedMb }) => addedMb ?? [])),
    residentMb: median(taken.flatMap(({ residentMb }) => residentMb ?? [])),
    limitPercent: median(taken.flatMap(({ limitPercent }) => limitPercent ?? [])),
  }));
}

function median(values: number[]): number | undefined {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}
