import { asList, asText } from '../../domain/log-format';
import type { Surroundings } from '../limits';
import { valueAt } from '../settings-file';
import { settingsFiles, takeSettingsFlag } from './user-settings';

/** What its settings deny it to read, or leave to a person. */
export function readingRules(surroundings: Omit<Surroundings, 'program'>): string[] {
  return [...settingsFiles(surroundings), takeSettingsFlag(surroundings).flag]
    .flatMap(({ values }) => ['deny', 'ask'].flatMap((list) => asList(valueAt(values, 'permissions', list))))
    .map(asText)
    .filter((rule) => /^Read(\(|$)/.test(rule));
}
