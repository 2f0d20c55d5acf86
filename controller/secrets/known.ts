import type { Environment } from '../support/programs';

export interface KnownSecret {
  value: string;
  /** Reads like "the value of API_TOKEN in .env". */
  source: string;
}

export function knownSecrets(env: Environment, envFiles: string[]): KnownSecret[] {
  return Object.entries(env)
    .filter(([name, value]) => /(TOKEN|SECRET|PASSWORD|API_KEY)$/.test(name) && value.length >= 12)
    .map(([name, value]) => ({ value, source: `the value of ${name} in the team's environment` }));
}
