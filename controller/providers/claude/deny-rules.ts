import { asList, asText } from '../../domain/log-format';
import type { Surroundings } from '../limits';
import { valueAt } from '../settings-file';
import { settingsFiles, takeSettingsFlag } from './user-settings';

/** What its settings deny it to read, edit or run, or leave to a person. */
export function denyRules(surroundings: Omit<Surroundings, 'program'>): string[] {
  return [...settingsFiles(surroundings), takeSettingsFlag(surroundings).flag]
    .flatMap(({ values }) => ['deny', 'ask'].flatMap((list) => asList(valueAt(values, 'permissions', list))))
    .map(asText)
    .filter((rule) => /^(Read|Edit|Bash)(\(|$)/.test(rule));
}
