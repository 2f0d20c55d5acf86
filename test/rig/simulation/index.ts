import { TestDatabase } from './database';
import { Simulation } from './simulation';

export type { FakeAgent, FakeProvider } from './fake-agent';
export type { Simulation };
export { play, stories } from './story';

/** For fast-check. Another seed, or more runs, explore further than the suite has time for. */
export const RANDOM_RUNS = {
  seed: Number(process.env.GENIE_TEST_SEED ?? 1),
  numRuns: Number(process.env.GENIE_TEST_RUNS ?? 20),
};

export const FAKE_PROVIDERS = ['claude', 'codex'] as const;

/** Gives a `describe` block a database. The function that it returns runs a scenario in a fresh simulation. */
export function useSimulation(): <T>(scenario: (sim: Simulation) => Promise<T>) => Promise<T> {
  let database: TestDatabase;
  before(async () => (database = await TestDatabase.open()));
  after(() => database?.close());
  return async (scenario) => {
    const sim = await Simulation.start(database);
    try {
      return await scenario(sim);
    } finally {
      await sim.dispose();
    }
  };
}

/** Runs the scenario once for each step at which the controller could be killed, until one runs without a kill. */
export async function atEveryStep(
  scenario: (step: number) => Promise<{ wasKilled: boolean }>,
): Promise<number> {
  for (let step = 1; ; step++) {
    const { wasKilled } = await scenario(step).catch((error: Error) => {
      throw new Error(`With the controller killed at step ${step}: ${error.message}`, { cause: error });
    });
    if (!wasKilled) return step - 1;
  }
}
