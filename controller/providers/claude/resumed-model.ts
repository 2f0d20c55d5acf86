import { CONTEXT_MARK } from '../../domain/context-mark';
import { takeFlags } from '../flags';
import type { Surroundings } from '../limits';
import { valueAt } from '../settings-file';
import { settingsFiles, takeSettingsFlag } from './user-settings';

/**
 * The name that brings back the `reported` model. Hooks report neither the `[1m]` that asks for a long context window
 * nor `opusplan`, so those come from where the user chose the model. `given` is genie's own `--model`.
 */
export function resumedModel(
  reported: string,
  given: string | null | undefined,
  surroundings: Surroundings,
): string {
  const model = reported.replace(CONTEXT_MARK, '');
  const flagged = takeFlags(surroundings.extraArgs, ['--model']).values.at(-1) ?? given;
  const chosen = flagged ?? defaultModel(surroundings);
  if (/^opusplan/i.test(chosen) && model.includes('sonnet')) return chosen;
  const isChosen = flagged === chosen || model.includes(chosen.replace(CONTEXT_MARK, ''));
  return model + ((isChosen && CONTEXT_MARK.exec(chosen)?.[0]) || '');
}

function defaultModel(surroundings: Surroundings): string {
  const layers = [...settingsFiles(surroundings), takeSettingsFlag(surroundings).flag];
  const weakestFirst = [
    ...layers.map(({ values }) => values.model),
    surroundings.env.ANTHROPIC_MODEL,
    ...layers.map(({ values }) => valueAt(values, 'env', 'ANTHROPIC_MODEL')),
  ];
  return weakestFirst.findLast((name) => typeof name === 'string') ?? '';
}
